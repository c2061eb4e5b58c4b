#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "server/search/policy.h"

namespace tuner {

struct ReplayOptions {
  uint64_t trials = 0;
  uint64_t seed = 0;
  // A result arrives this many choices later; 0 and 1 both mean before the next choice.
  uint32_t in_flight = 0;
  PolicyKind kind = PolicyKind::kModel;
  // If set, it is told each row as it is chosen, and ends the replay by returning true.
  std::function<bool(uint32_t row)> stop;
};

// Searches a recorded space, whose valid configurations are exactly its rows, seeing a row's time
// only after choosing it. Returns the rows in the order tried: `options.trials` of them, or all.
// Of rows with the same values only the first counts. Throws InputError if there is no row, or if
// one has the wrong number of values.
std::vector<uint32_t> Replay(const History& space, const std::vector<History>& priors,
                             const ReplayOptions& options);

}  // namespace tuner
