#pragma once

#include "server/tasks/task.h"
#include "tuner/v1/job.pb.h"

namespace tuner {

class BlobStore;

// Builds a configuration from a task's records again: one of our own, a user's or a library's. Puts
// the built-in sources that it names in `blobs`. Throws InputError if the work has no such
// configuration. Thread-safe.
v1::Program ProgramOf(const v1::Work& work, const v1::DeviceProfile& device,
                      const v1::Configuration& configuration, BlobStore& blobs);

// The same with the work's task at hand. For a GEMM, that needs no space.
v1::Program ProgramOf(const v1::Work& work, const v1::DeviceProfile& device,
                      const v1::Configuration& configuration, const Task& task);

// A GEMM's task without its family, which is nearly all of the cost.
Task MakeBareTask(const v1::Gemm& gemm);

}  // namespace tuner
