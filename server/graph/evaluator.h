// Evaluates imported nodes on the host, one by one, with all its cores. The results do not depend
// on how many those are.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "server/graph/node.h"

namespace tuner::graph {

using Feeds = std::map<const Node*, Tensor>;

// Throws InputError if evaluating them would take more memory or time than a server can spare.
void CheckAffordable(const Refs& wanted);

// `feeds` holds each input that `wanted` needs. Throws as CheckAffordable does, and for a constant
// index that is out of range.
std::vector<Tensor> Evaluate(const Refs& wanted, const Feeds& feeds = {});

// A constant's elements. It keeps them in a small node, so two threads must not share a graph.
Tensor Fold(const Ref& constant);

// The value of a constant that is one number, however far it is broadcast.
std::optional<double> NumberOf(const Ref& node);

}  // namespace tuner::graph
