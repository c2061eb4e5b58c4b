#pragma once

#include "common/device/gpu_api.h"

namespace tuner {

// Initialises the runtime, and returns how many devices it finds.
int StartRuntime(const GpuApi& api);

// Its toolchain lacks the compiler, which would have to be loaded. It makes no context.
v1::DeviceInfo ReadGpuInfo(const GpuApi& api, int index);

struct RuntimeVersion {
  int major;
  int minor;
  int patch;
};
RuntimeVersion ReadVersion(const GpuApi& api);

}  // namespace tuner
