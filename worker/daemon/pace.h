#pragma once

#include <algorithm>
#include <optional>

#include "common/base/stopwatch.h"

namespace tuner {

// Tells from a known kernel's time whether a device runs at its usual speed.
class Pace {
 public:
  // A device that has been slow for this long has a new usual speed, as under a new power cap.
  static constexpr double kLastingSeconds = 30;

  bool IsUsual(double canary_us) {
    // Clocks move by a tenth or more with the load alone.
    const bool is_slow = usual_us_ && canary_us > std::max(1.25 * *usual_us_, *usual_us_ + 40);
    if (is_slow && !slow_since_) slow_since_.emplace();
    if (is_slow && slow_since_->seconds() < kLastingSeconds) return false;
    usual_us_ = is_slow ? canary_us : std::min(canary_us, usual_us_.value_or(canary_us));
    slow_since_.reset();
    return true;
  }

  bool is_slow() const { return slow_since_.has_value(); }

 private:
  std::optional<double> usual_us_;
  std::optional<Stopwatch> slow_since_;
};

}  // namespace tuner
