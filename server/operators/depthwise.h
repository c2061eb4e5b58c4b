#pragma once

#include "server/operators/convolution_sizes.h"
#include "server/operators/product_machine.h"
#include "server/tasks/task.h"

namespace tuner {

// Whether server/kernels/depthwise.h can do this convolution.
bool IsDepthwise(const ConvolutionSizes& sizes);

// Sets the task's family, but for its name, and its baseline to that kernel's.
void UseDepthwise(Task& task, const ConvolutionSizes& sizes, const Machine& machine);

}  // namespace tuner
