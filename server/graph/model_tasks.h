// How a model becomes tasks, and how their programs become the model again.
#pragma once

#include <vector>

#include "server/tasks/task.h"
#include "tuner/v1/job.pb.h"

namespace tuner {

class BlobStore;

// The model's distinct products and layers, each weighted by how often it occurs. They are the same
// on every call and for every device. Throws InputError, with every node that is not supported.
std::vector<v1::Work> ModelParts(const v1::Model& model, BlobStore& blobs);

// The task of choosing one program for each part. `choices[i]` are for ModelParts()[i], and the
// first of them is what the untuned model runs. The space's parameter i is an index into
// `choices[i]`, and the baseline is all zeros. The problem's expected outputs come from evaluating
// the original graph on the host, which takes up to several seconds on all cores. Thread-safe.
Task MakeModelTask(const v1::Model& model, const v1::DeviceProfile& device,
                   std::vector<std::vector<v1::Program>> choices, BlobStore& blobs);

}  // namespace tuner
