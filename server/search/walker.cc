#include "server/search/walker.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace tuner {

Walker::Walker(std::span<const Parameter> parameters, std::span<const Level> levels)
    : parameters_(parameters),
      levels_(levels),
      config_(parameters.size()),
      values_(parameters.size()),
      open_(parameters.size()),
      positions_(levels.size()) {
  for (const Level& level : levels) open_[level.parameter] = &level.interval;
}

void Walker::Restart(Order order, size_t depth) {
  order_ = order;
  base_ = depth_ = depth;
  finished_ = false;
  if (depth < levels_.size()) Enter(depth);
}

void Walker::Enter(size_t depth) {
  Position& position = positions_[depth] = {};
  if (!order_.rng) return;
  const uint32_t count = levels_[depth].count;
  if (order_.near) {
    position.start = (*order_.near)[levels_[depth].parameter];
    position.stride = RandomIndex(*order_.rng, 2);
    return;
  }
  position.start = RandomIndex(*order_.rng, count);
  // A stride with no factor in common with the count visits every value once.
  position.stride = RandomIndex(*order_.rng, count);
  while (std::gcd(position.stride, count) != 1) ++position.stride;
}

uint32_t Walker::NextIndex(size_t depth) {
  Position& position = positions_[depth];
  const uint32_t count = levels_[depth].count;
  const uint32_t k = position.tried++;
  if (!order_.rng) return k;
  if (!order_.near) return (position.start + uint64_t{k} * position.stride) % count;
  if (levels_[depth].parameter == order_.pinned) position.tried = count;
  // Alternates around the start, `stride` choosing the first side, until one side runs out.
  const uint32_t below = position.start;
  const uint32_t above = count - 1 - position.start;
  if (k > 2 * std::min(below, above)) return below < above ? k : count - 1 - k;
  return k % 2 == position.stride ? position.start + (k + 1) / 2 : position.start - (k + 1) / 2;
}

bool Walker::Next(uint64_t step_limit) {
  // With no level to set, the one solution is what has been set already.
  if (base_ == levels_.size()) return !std::exchange(finished_, true);
  while (!finished_ && steps_ < step_limit) {
    if (positions_[depth_].tried == levels_[depth_].count) {
      finished_ = depth_ == base_;
      if (!finished_) --depth_;
    } else if (Try(depth_, NextIndex(depth_))) {
      if (depth_ + 1 == levels_.size()) return true;
      Enter(++depth_);
    }
  }
  return false;
}

void Walker::Set(size_t depth, uint32_t index) {
  for (; set_ > depth + 1; --set_) open_[levels_[set_ - 1].parameter] = &levels_[set_ - 1].interval;
  set_ = depth + 1;
  const Level& level = levels_[depth];
  config_[level.parameter] = index;
  open_[level.parameter] = nullptr;
  if (level.column.empty()) {
    values_[level.parameter] = parameters_[level.parameter].values[index];
    return;
  }
  const auto rows = level.column.begin();
  const auto [first, last] = depth == 0
                                 ? std::equal_range(rows, level.column.end(), index)
                                 : std::equal_range(rows + positions_[depth - 1].first_row,
                                                    rows + positions_[depth - 1].last_row, index);
  positions_[depth].first_row = first - rows;
  positions_[depth].last_row = last - rows;
}

bool Walker::TryExactly(size_t depth, uint32_t index) {
  ++steps_;
  Set(depth, index);
  const Level& level = levels_[depth];
  if (!level.column.empty()) return positions_[depth].first_row < positions_[depth].last_row;
  for (const Expression& constraint : level.complete) {
    if (!constraint.Holds(values_)) return false;
  }
  return true;
}

bool Walker::Try(size_t depth, uint32_t index) {
  return TryExactly(depth, index) &&
         std::ranges::all_of(levels_[depth].partial, [&](const Expression& constraint) {
           return constraint.MayHold(values_, open_);
         });
}

}  // namespace tuner
