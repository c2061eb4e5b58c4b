#include "server/search/swaps.h"

#include <algorithm>
#include <functional>

namespace tuner {
namespace {

// The share of its time that a part may gain or lose by its surroundings.
constexpr double kUpset = 0.3;
// A gain below this share of the whole could not be told from noise.
constexpr double kLeastPromise = 0.002;

}  // namespace

Swaps::Swaps(const std::vector<std::vector<double>>& costs, Config start)
    : incumbent_(std::move(start)) {
  double whole = 0;
  for (size_t part = 0; part < costs.size(); ++part) whole += costs[part][incumbent_[part]];
  for (size_t part = 0; part < costs.size(); ++part) {
    const double now = costs[part][incumbent_[part]];
    for (uint32_t choice = 0; choice < costs[part].size(); ++choice) {
      const double cost = costs[part][choice];
      const double promise = (1 + kUpset) * now - cost;
      if (choice != incumbent_[part] && cost > 0 && promise > kLeastPromise * whole) {
        untried_.push_back({promise, part, choice});
      }
    }
  }
  std::ranges::stable_sort(untried_, std::greater(), &Swap::promise);
}

std::vector<Config> Swaps::Next(size_t count, size_t width) {
  std::vector<Config> variants;
  while (variants.size() < count && !untried_.empty()) {
    Config& variant = variants.emplace_back(incumbent_);
    size_t taken = 0;
    for (auto swap = untried_.begin(); swap != untried_.end() && taken < width;) {
      if (variant[swap->part] != incumbent_[swap->part]) {
        ++swap;
        continue;
      }
      variant[swap->part] = swap->choice;
      swap = untried_.erase(swap);
      ++taken;
    }
  }
  return variants;
}

void Swaps::Keep(std::span<const Config> variants) {
  const Config before = incumbent_;
  for (const Config& variant : variants) {
    for (size_t part = 0; part < before.size(); ++part) {
      if (incumbent_[part] == before[part]) incumbent_[part] = variant[part];
    }
  }
}

}  // namespace tuner
