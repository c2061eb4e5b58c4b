#pragma once

#include "tuner/v1/device.pb.h"

namespace tuner {

// The share of recent time in which any program's kernels ran on the device, by its driver's
// account; 0 where the driver does not say. It opens no context, and sees through containers.
double ReadUtilization(const v1::DeviceInfo& device);

}  // namespace tuner
