// The two forms in which hipBLASLt and rocBLAS log a call. Both readers take lower-case text, and
// throw InputError if it is damaged.
#pragma once

#include <string_view>

#include "client/formats/blas_call.h"

namespace tuner {

// "hipblaslt-bench -m 1024 ..." or "rocblas-bench -f gemm_ex ...". `ended` says that a line feed
// came next, so that the last number has all of its digits.
LoggedCall ReadBenchCommand(std::string_view text, bool ended);

// "{ function: matmul, m: 1024, ..., call_count: 7 }" or "{ rocblas_function: ... }".
LoggedCall ReadProfileEntry(std::string_view text);

}  // namespace tuner
