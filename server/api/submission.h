#pragma once

#include "server/store/blob_store.h"
#include "tuner/v1/job.pb.h"

namespace tuner {

// As ResolveJob, and puts a model's parts before it. Throws InputError.
void PrepareJob(v1::JobSpec& job, BlobStore& blobs);

}  // namespace tuner
