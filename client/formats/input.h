#pragma once

#include <optional>

#include "client/formats/blobs.h"
#include "client/formats/gemm_list.h"
#include "common/base/files.h"
#include "tuner/v1/job.pb.h"

namespace tuner {

// A job, ready to send.
struct Input {
  v1::JobSpec spec;
  Blobs blobs;
};

// Reads a kernel job, a list of GEMMs or a MIOpen log, told apart by content, with every file that
// it names. With no path, the flags give one GEMM. It evaluates no expression. Throws InputError.
Input ReadInput(const fs::path& path, const GemmFlags& flags = {},
                std::optional<v1::Convolution::Layout> layout = std::nullopt);

}  // namespace tuner
