#pragma once

#include <memory>
#include <string>
#include <vector>

#include "server/search/space.h"
#include "tuner/v1/job.pb.h"

namespace tuner {

// Throws InputError unless `name` can be a C macro's or a variable's.
void CheckIdentifier(const std::string& name, const std::string& where);

// A scope with the job's sizes as its constants.
Scope EvaluateSizes(const v1::KernelJob& job);

// The same with the parameters as variables.
Scope ScopeOf(const v1::KernelJob& job);
// What the size of a buffer that candidates share may use.
Scope BufferScopeOf(const v1::KernelJob& job);

// The job, and then its other sizes.
inline std::vector<const v1::KernelJob*> EachSize(const v1::KernelJob& job) {
  std::vector<const v1::KernelJob*> jobs = {&job};
  for (const v1::KernelJob& other : job.other_sizes()) jobs.push_back(&other);
  return jobs;
}

// What a kernel job may try on one device.
struct KernelSpace {
  std::shared_ptr<const Space> space;
  Config baseline;
  std::vector<Expression> features;
  std::vector<std::string> notes;
};

// Throws InputError, naming the file and line.
KernelSpace MakeKernelSpace(const v1::KernelJob& job, const v1::DeviceProfile& device);

}  // namespace tuner
