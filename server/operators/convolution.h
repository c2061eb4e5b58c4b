#pragma once

#include "server/tasks/task.h"
#include "tuner/v1/device.pb.h"
#include "tuner/v1/job.pb.h"

namespace tuner {

// Throws an InputError for sizes that make no convolution, and past the limits that
// docs/operators.md states. The caller adds the file and line.
void ValidateConvolution(const v1::Convolution& convolution);

// The task of tuning one convolution. The problem's buffers are "input" and "weights", then those
// of "bias", "residual", "scale", "shift" and "normalized" that it has, and "output". Throws as
// ValidateConvolution does.
Task MakeConvolutionTask(const v1::Convolution& convolution, const v1::DeviceProfile& device);

}  // namespace tuner
