#pragma once

#include <deque>
#include <span>
#include <vector>

#include "server/search/config.h"

namespace tuner {

// Improves a whole that is made of parts, by trying other choices for a few parts at a time. What
// wins alone can lose among the rest, but seldom by much, so only near misses are tried.
class Swaps {
 public:
  // `costs[i][j]` is what choice j of part i would add to the whole, judged alone. 0 is unknown.
  Swaps(const std::vector<std::vector<double>>& costs, Config start);

  const Config& incumbent() const { return incumbent_; }
  size_t remaining() const { return untried_.size(); }

  // Up to `count` variants of the incumbent, each with up to `width` of the most promising swaps.
  std::vector<Config> Next(size_t count, size_t width);
  // Takes over the swaps of variants that helped, given with the most helpful first.
  void Keep(std::span<const Config> variants);
  // Goes back to an earlier incumbent.
  void Revert(Config config) { incumbent_ = std::move(config); }

 private:
  struct Swap {
    double promise;
    size_t part;
    uint32_t choice;
  };

  Config incumbent_;
  std::deque<Swap> untried_;
};

}  // namespace tuner
