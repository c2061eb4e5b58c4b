#pragma once

#include "client/formats/yaml.h"
#include "tuner/v1/job.pb.h"

namespace tuner {

// Adds `job` to `spec`: as it is, or for each of the file's `problems`, or as one piece of work for
// them all if its `winner` is shared. Throws InputError.
void AddProblems(const Field& root, const v1::KernelJob& job, v1::JobSpec& spec);

}  // namespace tuner
