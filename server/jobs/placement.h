#pragma once

#include <span>
#include <string>

#include "tuner/v1/job.pb.h"

namespace tuner {

bool CompilesOffline(const v1::Work& work);

// What a job asks of a device and its worker. The job must outlive it.
class Demands {
 public:
  explicit Demands(const v1::JobSpec& job);

  // Whether the device is one that the options name, if they name any, and can run the job.
  bool AreMetBy(const v1::DeviceInfo& device) const;
  // Whether its times compare with those of `bound`, as far as their kinds do not say.
  bool Match(const v1::DeviceInfo& device, const v1::DeviceInfo& bound) const;
  // "a device hip:1 that runs HIP or CUDA kernels". `bound` is the kind that it keeps to, if any.
  std::string Describe(const v1::DeviceInfo* bound) const;

 private:
  const v1::JobOptions& options_;
  bool runs_on_opencl_;
  bool runs_on_hip_;
  bool has_commands_;
  bool compiles_offline_;
};

// The profile with the job's own limits, where those are lower.
v1::DeviceProfile WithinLimits(v1::DeviceProfile profile, const v1::JobOptions& options);

// Replaces the job's work by a copy for each of `devices`.
void CopyWorkForEach(v1::JobSpec& job, std::span<const v1::DeviceInfo> devices);

}  // namespace tuner
