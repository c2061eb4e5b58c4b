#pragma once

#include <span>
#include <vector>

#include "server/search/plan.h"

namespace tuner {

// A backtracking search through a plan's levels, which can pause at each solution. What it is
// given must outlive it.
class Walker {
 public:
  // Where a level starts among its values.
  struct Order {
    // Null to go through each level's values from first to last.
    Rng* rng = nullptr;
    // With `rng`: try these values first, then the nearest ones.
    const Config* near = nullptr;
    // With `near`: the parameter that may take no other value.
    size_t pinned = 0;
  };

  Walker(std::span<const Parameter> parameters, std::span<const Level> levels);

  // Begins again. The levels before `depth` keep their values.
  void Restart(Order order, size_t depth = 0);
  // Moves to the next solution. False at the end, or when steps() reaches `step_limit`.
  bool Next(uint64_t step_limit = UINT64_MAX);
  bool finished() const { return finished_; }

  // Gives a level its `index`th value, and says whether its checks pass. Every level before it
  // must have passed; those after it become open.
  bool Try(size_t depth, uint32_t index);
  // The same without bounding constraints, which is of no use when the later values are given.
  bool TryExactly(size_t depth, uint32_t index);
  // The same without any check, for a value known to pass.
  void Set(size_t depth, uint32_t index);

  // Parameters outside the levels are 0.
  const Config& config() const { return config_; }
  // The number of values tried since construction.
  uint64_t steps() const { return steps_; }

 private:
  struct Position {
    uint32_t tried = 0;
    uint32_t start = 0;
    uint32_t stride = 1;
    // In a listed space, the rows that agree with all levels up to this one.
    uint32_t first_row = 0;
    uint32_t last_row = 0;
  };

  void Enter(size_t depth);
  uint32_t NextIndex(size_t depth);

  std::span<const Parameter> parameters_;
  std::span<const Level> levels_;
  Order order_;
  Config config_;
  std::vector<Value> values_;
  std::vector<const Interval*> open_;
  std::vector<Position> positions_;
  // The number of levels that have a value.
  size_t set_ = 0;
  size_t base_ = 0;
  size_t depth_ = 0;
  uint64_t steps_ = 0;
  bool finished_ = false;
};

}  // namespace tuner
