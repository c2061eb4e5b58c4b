#pragma once

#include <span>
#include <vector>

#include "common/expr/expression.h"
#include "server/search/config.h"

namespace tuner {

// One step of a backtracking search: a parameter to set, and what can be checked once it is.
struct Level {
  size_t parameter;
  uint32_t count;
  Interval interval;
  // Constraints whose last parameter this is.
  std::vector<Expression> complete;
  // Constraints that have much still open, but may be seen to fail from their bounds.
  std::vector<Expression> partial;
  // In a listed space: this parameter's value in each row. Rows are sorted in the levels' order.
  std::vector<uint32_t> column;
};

using Plan = std::vector<Level>;

// Splits the parameters into sets that no constraint connects, and orders each so that constraints
// are checked early. Every constraint must use a parameter.
std::vector<Plan> MakePlans(std::span<const Parameter> parameters,
                            std::span<const Expression> constraints);

// The plan that admits exactly `rows`, which are sorted.
Plan MakeListedPlan(std::span<const Parameter> parameters, std::span<const Config> rows);

}  // namespace tuner
