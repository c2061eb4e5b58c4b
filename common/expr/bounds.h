#pragma once

#include <span>

#include "common/expr/interval.h"
#include "common/expr/node.h"

namespace tuner::expr {

// Holds every result of `node` but its errors, for any values of the variables that are not null
// in `open`. The others are read from `frame`.
Interval Bound(const Node& node, Frame& frame, std::span<const Interval* const> open);

}  // namespace tuner::expr
