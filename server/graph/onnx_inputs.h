#pragma once

#include "server/graph/node.h"
#include "server/graph/refusals.h"
#include "tuner/v1/model.pb.h"

namespace onnx {
class GraphProto;
}

namespace tuner::graph {

// The graph's inputs that are not weights, labelled with their names, in the shapes that `model`
// gives them. One that cannot be had is added to `refusals` and left out.
Refs ImportInputs(const onnx::GraphProto& graph, const v1::Model& model, Refusals& refusals);

}  // namespace tuner::graph
