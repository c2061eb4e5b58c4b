// HIP's functions that describe and choose a device.

#include "tests/hip_double/devices.h"

#include <fmt/core.h>

#include <cstdio>
#include <cstring>

#include "tests/hip_double/endings.h"
#include "tests/hip_double/queue.h"

using hip_double::Setting;

namespace {

// ROCm 5's headers do not have the newer structure.
constexpr size_t kPropertiesR0600Bytes = 1472;
constexpr size_t kPropertiesR0600ArchOffset = 1160;

int GpuCount() { return Setting("GPUS", 1); }

hipError_t Validate(int gpu) {
  return gpu >= 0 && gpu < GpuCount() ? hipSuccess : hipErrorInvalidDevice;
}

hipError_t Print(char* buffer, size_t size, const std::string& text, int gpu) {
  std::snprintf(buffer, size, "%s", text.c_str());
  return Validate(gpu);
}

hipError_t PropertiesR0600(void* properties, int gpu) {
  char* bytes = static_cast<char*>(std::memset(properties, 0, kPropertiesR0600Bytes));
  return Print(bytes + kPropertiesR0600ArchOffset, 256, hip_double::Arch(), gpu);
}

}  // namespace

namespace hip_double {

std::optional<int> Attribute(hipDeviceAttribute_t attribute) {
  const int threads = Setting("MAX_THREADS", 1024);
  switch (attribute) {
    case hipDeviceAttributeMultiprocessorCount:
      return Setting("COMPUTE_UNITS", 4);
    case hipDeviceAttributeWarpSize:
      return WaveSize(Arch());
    case hipDeviceAttributeMaxThreadsPerBlock:
      return threads;
    case hipDeviceAttributeMaxBlockDimX:
      return Setting("MAX_BLOCK_X", threads);
    case hipDeviceAttributeMaxBlockDimY:
      return Setting("MAX_BLOCK_Y", threads);
    case hipDeviceAttributeMaxBlockDimZ:
      return Setting("MAX_BLOCK_Z", threads);
    case hipDeviceAttributeMaxGridDimX:
    case hipDeviceAttributeMaxGridDimY:
    case hipDeviceAttributeMaxGridDimZ:
      return INT32_MAX;
    case hipDeviceAttributeMaxSharedMemoryPerBlock:
    case hipDeviceAttributeMaxSharedMemoryPerMultiprocessor:
      return Setting("SHARED_BYTES", kSharedBytes);
    case hipDeviceAttributeMaxRegistersPerBlock:
      return Setting("REGISTERS", 65536);
    case hipDeviceAttributeMaxThreadsPerMultiProcessor:
      return 2048;
    case hipDeviceAttributeL2CacheSize:
      return 0;
    default:
      return std::nullopt;
  }
}

size_t MemoryBytes() { return Setting("MEMORY_MIB", 2048) << 20; }

}  // namespace hip_double

extern "C" {

// dlsym calls this, so that the symbol is absent from ROCm 5.
[[gnu::used]] static decltype(&PropertiesR0600) ResolvePropertiesR0600() {
  return hip_double::RocmVersion() >= 6 ? PropertiesR0600 : nullptr;
}
__attribute__((visibility("default"), ifunc("ResolvePropertiesR0600"))) hipError_t
hipGetDevicePropertiesR0600(void* properties, int gpu);

}  // extern "C"

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int gpu) {
  *properties = {};
  return Print(properties->gcnArchName, sizeof(properties->gcnArchName), hip_double::Arch(), gpu);
}

hipError_t hipInit(unsigned) { return GpuCount() > 0 ? hipSuccess : hipErrorInvalidDevice; }

hipError_t hipRuntimeGetVersion(int* version) {
  const int major = hip_double::RocmVersion();
  *version = major == 5 ? 50221153 : major == 6 ? 60342134 : 70051831;
  return hipSuccess;
}

hipError_t hipGetDeviceCount(int* count) {
  *count = GpuCount();
  return *count > 0 ? hipSuccess : hipErrorNoDevice;
}

hipError_t hipDeviceGet(hipDevice_t* device, int gpu) {
  *device = gpu;
  return Validate(gpu);
}

hipError_t hipGetDevice(int* gpu) {
  *gpu = hip_double::Queue::Get().gpu;
  return hipSuccess;
}

hipError_t hipSetDevice(int gpu) {
  if (hip_double::Mark("stuck", gpu)) hip_double::Hang();
  if (hip_double::Mark("unopenable", gpu)) return hipErrorNotInitialized;
  hip_double::Queue::Get().gpu = gpu;
  return Validate(gpu);
}

hipError_t hipDeviceGetName(char* name, int size, hipDevice_t gpu) {
  return Print(name, size, Setting("NAME", "HIP test double"), gpu);
}

hipError_t hipDeviceGetPCIBusId(char* address, int size, int gpu) {
  // Workers lock a GPU by its address, so tests with their own state get their own GPUs.
  const size_t domain = std::hash<std::string>()(Setting("STATE", "")) & 0xffff;
  return Print(address, size, fmt::format("{:04x}:{:02x}:00.0", domain, 0xc1 + gpu), gpu);
}

hipError_t hipDeviceTotalMem(size_t* bytes, hipDevice_t gpu) {
  *bytes = hip_double::MemoryBytes();
  return Validate(gpu);
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int gpu) {
  const std::optional<int> known = hip_double::Attribute(attribute);
  if (!known) return hipErrorInvalidValue;
  *value = *known;
  return Validate(gpu);
}

const char* hipGetErrorName(hipError_t error) {
#define NAME(enumerator) \
  if (error == (enumerator)) return #enumerator
  NAME(hipErrorECCNotCorrectable);
  NAME(hipErrorIllegalAddress);
  NAME(hipErrorInvalidConfiguration);
  NAME(hipErrorInvalidDevice);
  NAME(hipErrorInvalidHandle);
  NAME(hipErrorInvalidImage);
  NAME(hipErrorInvalidValue);
  NAME(hipErrorLaunchFailure);
  NAME(hipErrorNoBinaryForGpu);
  NAME(hipErrorNoDevice);
  NAME(hipErrorNotFound);
  NAME(hipErrorNotInitialized);
  NAME(hipErrorNotReady);
  NAME(hipErrorNotSupported);
  NAME(hipErrorOutOfMemory);
  NAME(hipErrorStreamCaptureUnsupported);
  return "hipErrorUnknown";
}
