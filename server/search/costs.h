#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <vector>

namespace tuner {

// The time of a failure.
inline constexpr double kFailed = HUGE_VAL;

// kFailed for nothing, and for what is not a time.
double TimeOrFailed(std::optional<double> time);

// What the models learn in place of `times`, which ascend: costs with mean 0 and deviation 1. They
// go by rank, so that a few very slow results cannot hide the differences among the fast ones.
std::vector<float> RankCosts(std::span<const double> times);

}  // namespace tuner
