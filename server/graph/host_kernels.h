// The evaluator's operators, each given its node and the values of the node's inputs.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "server/graph/node.h"

namespace tuner::graph {

// Calls `work` on ranges that cover [0, count), each of at most `grain`, on all cores.
void ParallelFor(int64_t count, int64_t grain,
                 const std::function<void(int64_t begin, int64_t end)>& work);
// The grain for items of so many elements each.
int64_t GrainFor(int64_t elements);

// It may write over an input that nothing else holds.
Tensor HostElementwise(const Node& node, std::vector<Tensor> inputs);
Tensor HostRemap(const Tensor& x, const Shape& shape, const Map& map);
Tensor HostPaste(const Node& node, const std::vector<Tensor>& inputs);
Tensor HostGather(const Node& node, const Tensor& x, const Tensor& indices);
Tensor HostRows(const Node& node, const Tensor& x);
Tensor HostPool(const Node& node, const Tensor& x);
Tensor HostConvolution(const Node& node, const Tensor& x, const Tensor& weights);
Tensor HostProduct(const Node& node, const Tensor& a, const Tensor& b);

}  // namespace tuner::graph
