#pragma once

#include <string>
#include <vector>

#include "server/graph/node.h"
#include "tuner/v1/model.pb.h"

namespace tuner {
class BlobStore;
}

namespace tuner::graph {

// The model's operators as they stand in its file, with nothing fused. It reads no large weights.
// Throws one InputError with all that is damaged or not supported.
Graph Import(const v1::Model& model, const BlobStore& blobs);

// In alphabetical order.
std::vector<std::string> SupportedOperators();

}  // namespace tuner::graph
