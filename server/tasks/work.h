#pragma once

#include <string>

#include "server/tasks/task.h"
#include "tuner/v1/job.pb.h"

namespace tuner {

class BlobStore;

// Makes a submitted job ready to store: checks all that needs no device, expands its fills, and
// merges identical work. Throws InputError, naming the file and line.
void ResolveJob(v1::JobSpec& job, BlobStore& blobs);

// Stores the built-in sources that the task names in `blobs`. Throws InputError if the work does
// not fit the device.
Task MakeTask(const v1::Work& work, const v1::DeviceProfile& device, BlobStore& blobs);

// What to call the work before it has a device.
std::string NameOf(const v1::Work& work);

// The same for two pieces of work exactly if they are the same but for place and weight.
std::string Identity(const v1::Work& work);

// Whether every piece of the job can run on that back end.
bool RunsOn(const v1::JobSpec& job, v1::Backend backend);

}  // namespace tuner
