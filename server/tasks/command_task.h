#pragma once

#include "server/tasks/task.h"
#include "tuner/v1/job.pb.h"

namespace tuner {

// The task of tuning a user's program. Its reference is its default configuration. Throws
// InputError, naming the file and line.
Task MakeCommandTask(const v1::CommandJob& job, const v1::DeviceProfile& device);

}  // namespace tuner
