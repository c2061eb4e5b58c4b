#include "common/device/backends.h"

#include <bit>

#include "common/data/names.h"

namespace tuner {
namespace {

bool IsOpenCl(v1::Backend backend) {
  if (backend == v1::BACKEND_HIP || backend == v1::BACKEND_CUDA) return false;
  if (backend == v1::BACKEND_OPENCL) return true;
  throw Error("there is no back end number {}", static_cast<int>(backend));
}

}  // namespace

std::vector<v1::DeviceInfo> ListDevices(v1::Backend backend) {
  return IsOpenCl(backend) ? ListOpenClDevices() : ListGpuDevices(backend);
}

std::unique_ptr<Device> OpenDevice(v1::Backend backend, int index) {
  return IsOpenCl(backend) ? OpenOpenClDevice(index) : OpenGpuDevice(backend, index, false);
}

std::unique_ptr<Device> JoinDevice(v1::Backend backend, std::optional<int> index) {
  return IsOpenCl(backend) ? OpenOpenClDevice(index.value_or(0))
                           : OpenGpuDevice(backend, index, true);
}

std::unique_ptr<Compiler> OpenCompiler(v1::Backend backend) {
  return IsOpenCl(backend) ? OpenOpenClCompiler() : OpenRtcCompiler(backend);
}

std::string DeviceId(v1::Backend backend, int index) {
  return fmt::format("{}:{}", Name(backend), index);
}

void CheckDeviceIndex(v1::Backend backend, int index, size_t count) {
  if (index < 0 || static_cast<size_t>(index) >= count) {
    throw InputError("there is no device {}: the runtime finds {}", DeviceId(backend, index),
                     count);
  }
}

void CheckRange(const Memory& memory, size_t offset, size_t bytes) {
  if (offset > memory.size() || bytes > memory.size() - offset) {
    throw Error("{} bytes at offset {} lie outside a buffer of {}", bytes, offset, memory.size());
  }
}

uint64_t NominalMemory(uint64_t bytes) {
  const uint64_t step = std::max<uint64_t>(std::bit_floor(bytes) / 32, 1);
  return (bytes + step / 2) / step * step;
}

}  // namespace tuner
