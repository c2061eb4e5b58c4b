#pragma once

namespace tuner {

// In a command's directory. The child empties the first before each run.
inline constexpr const char* kRunFolder = ".tuner";
inline constexpr const char* kStdoutFile = ".tuner/stdout";
inline constexpr const char* kTraceFolder = ".tuner/trace";

}  // namespace tuner
