#define __HIP_PLATFORM_AMD__
// Leaves out the C++ overloads, which dlsym does not see.
#define __HIP_DISABLE_CPP_FUNCTIONS__
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

#include "common/device/gpu_api.h"
#include "common/device/rtc_api.h"
#include "tests/common/device/abi/same_call.h"

namespace tuner::gpu {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define SHARED(member, required, hip, cuda, parameters) \
  static_assert(kSameCall<int parameters, decltype(hip)>, #hip);
#define OWN(member, required, symbol, type) \
  static_assert(kSameCall<type, decltype(symbol)>, #symbol);
#define RTC(member, hip, cuda, type) static_assert(kSameCall<type, decltype(hip)>, #hip);
// NOLINTEND(bugprone-macro-parentheses)
TUNER_GPU_FUNCTIONS(SHARED)
TUNER_HIP_FUNCTIONS(OWN)
TUNER_RTC_FUNCTIONS(RTC)

#if HIP_VERSION_MAJOR >= 6
TUNER_HIP_6_FUNCTIONS(OWN)
TUNER_SAME_NUMBER(kHipEventDisableSystemFence, hipEventDisableSystemFence);
constexpr PropertiesLayout kLayout = kHipProperties6;
#else
constexpr PropertiesLayout kLayout = kHipProperties5;
#endif
static_assert(kLayout.bytes == sizeof(hipDeviceProp_t));
static_assert(kLayout.arch_offset == offsetof(hipDeviceProp_t, gcnArchName));

TUNER_SAME_NUMBER(kSuccess, hipSuccess);
TUNER_SAME_NUMBER(kInvalidValue, hipErrorInvalidValue);
TUNER_SAME_NUMBER(kOutOfMemory, hipErrorOutOfMemory);
TUNER_SAME_NUMBER(kInvalidConfiguration, hipErrorInvalidConfiguration);
TUNER_SAME_NUMBER(kNoDevice, hipErrorNoDevice);
TUNER_SAME_NUMBER(kInvalidDevice, hipErrorInvalidDevice);
TUNER_SAME_NUMBER(kInvalidImage, hipErrorInvalidImage);
TUNER_SAME_NUMBER(kNoBinaryForGpu, hipErrorNoBinaryForGpu);
TUNER_SAME_NUMBER(kEccUncorrectable, hipErrorECCNotCorrectable);
TUNER_SAME_NUMBER(kInvalidKernelFile, hipErrorInvalidKernelFile);
TUNER_SAME_NUMBER(kInvalidSource, hipErrorInvalidSource);
TUNER_SAME_NUMBER(kSymbolNotFound, hipErrorSharedObjectSymbolNotFound);
TUNER_SAME_NUMBER(kObjectInitFailed, hipErrorSharedObjectInitFailed);
TUNER_SAME_NUMBER(kNotFound, hipErrorNotFound);
TUNER_SAME_NUMBER(kIllegalAddress, hipErrorIllegalAddress);
TUNER_SAME_NUMBER(kLaunchOutOfResources, hipErrorLaunchOutOfResources);
TUNER_SAME_NUMBER(kLaunchFailure, hipErrorLaunchFailure);

TUNER_SAME_NUMBER(kFunctionMaxThreads, HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
TUNER_SAME_NUMBER(kStreamNonBlocking, hipStreamNonBlocking);
TUNER_SAME_NUMBER(kCaptureRelaxed, hipStreamCaptureModeRelaxed);

TUNER_SAME_NUMBER(kHipAttributes.compute_units, hipDeviceAttributeMultiprocessorCount);
TUNER_SAME_NUMBER(kHipAttributes.wave_size, hipDeviceAttributeWarpSize);
TUNER_SAME_NUMBER(kHipAttributes.max_threads_per_block, hipDeviceAttributeMaxThreadsPerBlock);
TUNER_SAME_NUMBER(kHipAttributes.max_block_x, hipDeviceAttributeMaxBlockDimX);
TUNER_SAME_NUMBER(kHipAttributes.max_block_x + 1, hipDeviceAttributeMaxBlockDimY);
TUNER_SAME_NUMBER(kHipAttributes.max_block_x + 2, hipDeviceAttributeMaxBlockDimZ);
TUNER_SAME_NUMBER(kHipAttributes.max_grid_x, hipDeviceAttributeMaxGridDimX);
TUNER_SAME_NUMBER(kHipAttributes.max_grid_x + 1, hipDeviceAttributeMaxGridDimY);
TUNER_SAME_NUMBER(kHipAttributes.max_grid_x + 2, hipDeviceAttributeMaxGridDimZ);
TUNER_SAME_NUMBER(kHipAttributes.max_shared_bytes, hipDeviceAttributeMaxSharedMemoryPerBlock);
TUNER_SAME_NUMBER(kHipAttributes.max_static_shared_bytes,
                  hipDeviceAttributeMaxSharedMemoryPerBlock);
TUNER_SAME_NUMBER(kHipAttributes.max_registers_per_block, hipDeviceAttributeMaxRegistersPerBlock);
TUNER_SAME_NUMBER(kHipAttributes.shared_bytes_per_unit,
                  hipDeviceAttributeMaxSharedMemoryPerMultiprocessor);
TUNER_SAME_NUMBER(kHipAttributes.max_threads_per_unit,
                  hipDeviceAttributeMaxThreadsPerMultiProcessor);
TUNER_SAME_NUMBER(kHipAttributes.l2_bytes, hipDeviceAttributeL2CacheSize);

}  // namespace tuner::gpu
