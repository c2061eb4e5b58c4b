#include "common/device/gpu_api.h"

#include "common/device/device.h"
#include "common/device/library.h"

namespace tuner {
namespace {

LibrarySearch Search(v1::Backend backend) {
  if (backend == v1::BACKEND_HIP) {
    return InRocm("the HIP runtime", "TUNER_HIP_LIBRARY",
                  {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"});
  }
  // Never plain libcuda.so, which may be the toolkit's stub.
  return InCuda("the CUDA driver", "TUNER_CUDA_LIBRARY", {"libcuda.so.1"});
}

DeviceError::Kind KindOfFailure(int status) {
  switch (status) {
    case gpu::kIllegalAddress:
    case gpu::kMisalignedAddress:
    case gpu::kInvalidAddressSpace:
      return DeviceError::Kind::kMemoryFault;
    case gpu::kEccUncorrectable:
    case gpu::kLinkUncorrectable:
      return DeviceError::Kind::kHardware;
    default:
      return DeviceError::Kind::kOther;
  }
}

}  // namespace

GpuApi::GpuApi(v1::Backend backend) : backend(backend) {
  const Library library(Search(backend));
  const auto bind = [&](auto& function, const char* symbol, bool required) {
    function.symbol = symbol;
    library.Bind(function.address, symbol, required);
  };
#define TUNER_SHARED_ROW(member, required, hip, cuda, parameters) \
  bind(member, is_hip() ? #hip : #cuda, required);
#define TUNER_OWN_ROW(member, required, symbol, type) bind(member, #symbol, required);
  TUNER_GPU_FUNCTIONS(TUNER_SHARED_ROW)
  if (is_hip()) {
    TUNER_HIP_FUNCTIONS(TUNER_OWN_ROW)
    TUNER_HIP_6_FUNCTIONS(TUNER_OWN_ROW)
    if (!hip_properties_6) bind(hip_properties_5, hip_properties_5.symbol, true);
  } else {
    TUNER_CUDA_FUNCTIONS(TUNER_OWN_ROW)
  }
}

std::string GpuApi::Describe(const char* symbol, int status) const {
  const char* name = nullptr;
  if (is_hip()) {
    name = hip_error_name(status);
  } else {
    cuda_error_name(status, &name);
  }
  return fmt::format("{} failed: {} ({})", symbol, name == nullptr ? "error" : name, status);
}

void GpuApi::CheckStart(const char* symbol, int status) const {
  if (status == gpu::kOutOfMemory) {
    throw DeviceError(DeviceError::Kind::kOutOfMemory, Describe(symbol, status));
  }
  Check(symbol, status);
}

void GpuApi::Check(const char* symbol, int status) const {
  if (status != gpu::kSuccess) throw DeviceError(KindOfFailure(status), Describe(symbol, status));
}

}  // namespace tuner
