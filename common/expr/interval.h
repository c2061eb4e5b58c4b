#pragma once

#include <cmath>
#include <cstdint>
#include <span>

#include "common/expr/value.h"

namespace tuner {

// What is known of a value that is not yet fixed. By default nothing, not even that it is a number.
struct Interval {
  // The tightest one that holds all of `values`.
  static Interval Around(std::span<const Value> values);

  bool known() const { return std::isfinite(low) && std::isfinite(high); }

  double low = -HUGE_VAL;
  double high = HUGE_VAL;
  // If positive, the value is an integer and a multiple of this.
  int64_t factor = 0;
};

}  // namespace tuner
