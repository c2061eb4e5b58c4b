#include "server/search/budget.h"

#include <algorithm>
#include <cmath>

namespace tuner {
namespace {

// A fall of the best time by less than this share may be noise.
constexpr double kProgress = 0.01;
// The number of trials over which a gain is remembered.
constexpr double kMemory = 20;
// Trials without progress that end a search, at the least.
constexpr int kPatience = 150;
// Failures in a row that end a search which has had no success.
constexpr int kHopeless = 500;
// Until this many have failed, a task with no time goes before every task that has one.
constexpr int kGrace = 32;

}  // namespace

void Progress::Record(std::optional<double> time) {
  ++trials_;
  recent_gain_ *= 1 - 1 / kMemory;
  if (!time || (best_ && *time >= *best_)) return;
  // One leap, such as from a poor default, says little about the next.
  if (best_ && *time > 0) recent_gain_ += std::min(std::log(*best_ / *time), 0.2);
  if (!best_ || *time < milestone_ * (1 - kProgress)) {
    milestone_ = *time;
    milestone_trials_ = trials_;
  }
  best_ = time;
  best_trials_ = trials_;
}

double Progress::UsualGain(size_t started) const {
  const auto count = static_cast<double>(started);
  if (!best_) {
    // Far beyond any time, yet finite under any weight, so that such tasks take turns.
    constexpr double kUrgent = 1e30;
    return (count < kGrace ? kUrgent : 1 / kUrgent) / (1 + count);
  }
  // What is left to gain shrinks about as 1/n, so a trial's share of it does as 1/n^2.
  return *best_ * 8 / std::pow(count + 8, 2);
}

double Progress::ExpectedGain(int in_flight) const {
  const double recent = recent_gain_ / kMemory / (1 + in_flight);
  return UsualGain(trials_ + in_flight) + best_.value_or(0) * recent / 4;
}

bool Progress::Converged() const {
  if (!best_) return trials_ >= kHopeless;
  return trials_ - milestone_trials_ >= std::max(kPatience, milestone_trials_ / 2);
}

}  // namespace tuner
