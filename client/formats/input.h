#pragma once

#include "client/formats/blobs.h"
#include "common/base/files.h"
#include "tuner/v1/job.pb.h"

namespace tuner {

// A job, ready to send.
struct Input {
  v1::JobSpec spec;
  Blobs blobs;
};

// Reads a kernel job or a MIOpen log, told apart by content, with every file that it names. It
// evaluates no expression. Throws InputError.
Input ReadInput(const fs::path& path);

}  // namespace tuner
