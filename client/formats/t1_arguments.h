#pragma once

#include <string>
#include <vector>

#include "client/formats/blobs.h"
#include "client/formats/yaml.h"
#include "tuner/v1/kernel_job.pb.h"

namespace tuner {

// A T1 expression, with each `ProblemSize[i]` in it replaced by that of `problem`.
v1::Formula T1Formula(const Field& field, const std::vector<std::string>& problem);

// Reads a KernelSpecification's Arguments and ReferenceArguments into a job that has its kernel.
// `problem` is its ProblemSize, which only Kernel Tuner's files have. Throws InputError.
void ReadT1Arguments(const Field& specification, const std::vector<std::string>& problem,
                     v1::KernelJob& job, Blobs& blobs);

}  // namespace tuner
