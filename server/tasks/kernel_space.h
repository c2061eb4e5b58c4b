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

// What a kernel job may try on one device.
struct KernelSpace {
  // The sizes, and the parameters as variables.
  Scope scope;
  std::shared_ptr<const Space> space;
  Config baseline;
  std::vector<Expression> features;
  std::vector<std::string> notes;
};

// Throws InputError, naming the file and line.
KernelSpace MakeKernelSpace(const v1::KernelJob& job, const v1::DeviceProfile& device);

}  // namespace tuner
