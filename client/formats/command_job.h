#pragma once

#include "client/formats/blobs.h"
#include "client/formats/yaml.h"
#include "tuner/v1/job.pb.h"

namespace tuner {

// A job's `command`, as docs/programs.md describes it, with the files that it names. Throws
// InputError.
v1::Command ReadCommand(const Field& field, Blobs& blobs);

}  // namespace tuner
