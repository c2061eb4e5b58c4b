#pragma once

#include <string_view>

namespace tuner {

enum class LogFormat { kText, kJson };

// Sends the log, and gRPC's own, to stderr at the level that SPDLOG_LEVEL names. As JSON, each line
// is one object. Call it before any thread starts.
void StartLogging(LogFormat format);

// Says why the program ends, at any log level. As text it is bare, for tunectl to pass on.
void LogLastWords(std::string_view words);

// For a program without a log. gRPC also reports each failure that matters in a call's status.
void SilenceGrpc();

}  // namespace tuner
