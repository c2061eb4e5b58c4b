#pragma once

#include "server/tasks/task.h"
#include "tuner/v1/job.pb.h"

namespace tuner {

// The task of tuning a user's kernel, whose fills are expanded. An empty profile has no limits.
// Throws InputError, naming the file and line.
Task MakeKernelTask(const v1::KernelJob& job, const v1::DeviceProfile& device);

}  // namespace tuner
