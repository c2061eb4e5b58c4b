#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/v1/job.pb.h"

// Values on the command line. These throw InputError.
namespace tuner {

// "90", "500ms", "60s", "1.5m" or "1h", in seconds.
double ParseDuration(std::string_view text);

// Decimal only. CLI11 would read "010" as 8 and "-1" as a huge count.
uint64_t ParseWhole(std::string_view text, uint64_t least, uint64_t most = UINT64_MAX);

v1::SearchPolicy ParsePolicy(std::string_view text);

// "hip", "hip:1", or "rocm" for HIP, as JobOptions.device has it.
std::string ParseDevice(std::string_view text);

// "3%" or "3", as 0.03.
double ParsePercentage(std::string_view text);

// As tvmc takes them: "data:[1,3,224,224] mask:[1,128]".
void ParseInputShapes(std::string_view text, v1::Model& model);

// The index of `text`, in any letter case, among `words`.
size_t ParseChoice(std::string_view text, const std::vector<std::string_view>& words);

}  // namespace tuner
