#pragma once

#include <cstdint>
#include <string_view>

#include "tuner/v1/job.pb.h"

// Values on the command line. These throw InputError.
namespace tuner {

// "90", "500ms", "60s", "1.5m" or "1h", in seconds.
double ParseDuration(std::string_view text);

// Decimal only. CLI11 would read "010" as 8 and "-1" as a huge count.
uint64_t ParseWhole(std::string_view text, uint64_t least, uint64_t most = UINT64_MAX);

v1::SearchPolicy ParsePolicy(std::string_view text);

}  // namespace tuner
