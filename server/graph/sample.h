#pragma once

#include <vector>

#include "server/graph/node.h"

namespace tuner::graph {

// Seeded inputs for a model, and what its unfused graph makes of them.
struct Sample {
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
};

// Integers that serve as indices stay in range. Masks keep the first tokens of each row and drop a
// few of the last. The same graph always gives the same inputs.
Sample MakeSample(const Graph& graph);

bool IsFinite(const Tensor& tensor);

}  // namespace tuner::graph
