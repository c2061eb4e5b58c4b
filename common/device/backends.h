#pragma once

// What device.h and compiler.h dispatch to. "Gpu" is HIP or CUDA, and "Rtc" is hipRTC or NVRTC.

#include <memory>
#include <vector>

#include "common/device/compiler.h"
#include "common/device/device.h"

namespace tuner {

std::vector<v1::DeviceInfo> ListGpuDevices(v1::Backend backend);
std::unique_ptr<Device> OpenGpuDevice(v1::Backend backend, std::optional<int> index, bool as_guest);
std::unique_ptr<Compiler> OpenRtcCompiler(v1::Backend backend);

std::vector<v1::DeviceInfo> ListOpenClDevices();
std::unique_ptr<Device> OpenOpenClDevice(int index);
std::unique_ptr<Compiler> OpenOpenClCompiler();

// "hip:0".
std::string DeviceId(v1::Backend backend, int index);

// Throws an InputError unless `index` is one of `count` devices.
void CheckDeviceIndex(v1::Backend backend, int index, size_t count);

// Throws an Error unless the range lies inside `memory`.
void CheckRange(const Memory& memory, size_t offset, size_t bytes);

// Cards of one model differ by a few megabytes, and their profiles must be equal.
uint64_t NominalMemory(uint64_t bytes);

}  // namespace tuner
