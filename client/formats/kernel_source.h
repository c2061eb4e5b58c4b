#pragma once

#include <string_view>
#include <vector>

#include "client/formats/blobs.h"
#include "client/formats/yaml.h"
#include "tuner/v1/job.pb.h"

namespace tuner {

// A kernel job's `kernel` or `reference`, with its sources. `other_keys` are the caller's to read.
// A key that says how to compile is taken from `inherited` where `field` lacks it.
v1::KernelJob::Kernel ReadKernel(const Field& field, const Field& inherited,
                                 std::vector<std::string_view> other_keys, Blobs& blobs);

}  // namespace tuner
