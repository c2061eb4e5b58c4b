// The GEMMs that a program called: logs of hipBLASLt and rocBLAS, and PyTorch's TunableOp files.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "common/base/files.h"
#include "tuner/v1/job.pb.h"

namespace tuner {

// Whether a regular file has a call of one of the three kinds. It reads no further than the first,
// and in pieces, so ask before reading a large file whole. False for a pipe, which it leaves
// unread.
bool IsGemmLog(const fs::path& path);

// Merges the files, which may be of different kinds, and weights each GEMM by its count. Sets the
// job's work, its skipped lines, and the options `timing` and `validators`. Throws InputError if
// nothing in them can be tuned.
v1::JobSpec ReadGemmLogs(std::span<const fs::path> paths);

// What JobOptions.validators would be for this one TunableOp file, which may have nothing else.
std::vector<std::string> ReadValidators(const fs::path& path);

}  // namespace tuner
