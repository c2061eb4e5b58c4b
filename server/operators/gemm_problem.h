#pragma once

#include "server/operators/gemm_sizes.h"

namespace tuner {

// A GEMM's test data, its reference, and how near to that a result must be.
v1::Problem MakeGemmProblem(const GemmSizes& sizes);

}  // namespace tuner
