// A model as launches of parts on buffers. It is the same for every device.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "server/graph/node.h"
#include "tuner/v1/job.pb.h"

namespace tuner::graph {

struct Plan {
  struct Buffer {
    enum Role { kActivation, kInput, kWeights, kOutput };

    Role role = kActivation;
    v1::DataType type = v1::DATA_TYPE_F32;
    int64_t count = 0;
    // Activations that are never needed at once have one name.
    std::string name;
    // For weights: a constant with their elements in order.
    Ref content;
  };

  struct Step {
    int part = 0;
    std::string label;
    // Indices into `buffers`, by the names that the part has for them.
    std::map<std::string, int> bindings;
    // What the part takes for weights, and so reads early or packs once, is no constant here.
    bool changing_weights = false;
  };

  std::vector<v1::Work> parts;
  std::vector<Buffer> buffers;
  std::vector<Step> steps;
};

std::string InputName(size_t index);
std::string OutputName(size_t index);

// With `half`, weights and activations are fp16. Throws one InputError with every node that no
// kernel can do.
Plan MakePlan(const Graph& graph, bool half);

// `programs[i]` solves `plan.parts[i]`. The result's own buffers are all but inputs, weights and
// outputs.
v1::Program Assemble(const Plan& plan, std::span<const v1::Program* const> programs);

}  // namespace tuner::graph
