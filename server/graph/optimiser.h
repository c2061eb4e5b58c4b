#pragma once

#include "server/graph/node.h"

namespace tuner::graph {

// Nodes with the values of `outputs` that take fewer launches. They share only constants and inputs
// with the given ones, which stay as they are. The evaluator does not know what is fused in them.
Refs Optimise(const Refs& outputs, bool half);

}  // namespace tuner::graph
