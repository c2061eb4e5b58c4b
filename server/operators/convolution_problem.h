#pragma once

#include "server/operators/convolution_sizes.h"
#include "tuner/v1/program.pb.h"

namespace tuner {

// A convolution's test data, its reference, and how near to that a result must be.
v1::Problem MakeConvolutionProblem(const ConvolutionSizes& sizes);

}  // namespace tuner
