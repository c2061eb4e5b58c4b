#pragma once

#include <optional>
#include <string>
#include <string_view>

// Functions of the real library's interface are the only ones that the double exports.
#pragma GCC visibility push(default)
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#pragma GCC visibility pop

namespace hip_double {

// HIP_DOUBLE_`name` from the environment. README.md lists them.
std::string Setting(std::string_view name, std::string_view fallback);
long long Setting(std::string_view name, long long fallback);

int RocmVersion();
std::string Arch();
// Without its features.
std::string_view Chip(std::string_view arch);
int WaveSize(std::string_view arch);

inline constexpr unsigned kSharedBytes = 65536;

// The number in the state directory's file "`mark`-`gpu`", or `if_empty`. Nothing if it is absent.
std::optional<long long> Mark(std::string_view mark, int gpu, long long if_empty = 0);
void SetMark(std::string_view mark, int gpu);

}  // namespace hip_double
