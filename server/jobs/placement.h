#pragma once

#include <span>
#include <string>

#include "tuner/v1/job.pb.h"

namespace tuner {

// Whether the device is one that the options name, or they name none.
bool IsChosen(const v1::JobOptions& options, const v1::DeviceInfo& device);
// Whether it is chosen, and can also run the job.
bool Suits(const v1::JobSpec& job, const v1::DeviceInfo& device);
// "a device hip:1 that runs HIP or CUDA kernels". `bound` is the kind that it keeps to, if any.
std::string DescribeNeed(const v1::JobSpec& job, const v1::DeviceInfo* bound);

// The profile with the job's own limits, where those are lower.
v1::DeviceProfile WithinLimits(v1::DeviceProfile profile, const v1::JobOptions& options);

// Replaces the job's work by a copy for each of `devices`.
void CopyWorkForEach(v1::JobSpec& job, std::span<const v1::DeviceInfo> devices);

}  // namespace tuner
