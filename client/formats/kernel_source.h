#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "client/formats/blobs.h"
#include "client/formats/source_tree.h"
#include "client/formats/yaml.h"
#include "tuner/v1/job.pb.h"

namespace tuner {

// A compiler's options, less each -I whose folder now travels with the job, in `files`.
std::vector<std::string> ReadOptions(const Field& field, SourceFiles& files);

// A kernel job's `kernel` or `reference`, with its sources. `other_keys` are the caller's to read.
// A key that says how to compile is taken from `inherited` where `field` lacks it.
v1::KernelJob::Kernel ReadKernel(const Field& field, const Field& inherited,
                                 std::vector<std::string_view> other_keys, Blobs& blobs);

// Finds the job's parameters that its sources declare as template parameters.
void MarkTemplateParameters(v1::KernelJob& job, const Blobs& blobs);

}  // namespace tuner
