#include <cuda.h>
#include <nvrtc.h>

#include <string_view>

#include "common/device/gpu_api.h"
#include "common/device/rtc_api.h"
#include "tests/common/device/abi/same_call.h"

namespace tuner::gpu {

// cuda.h renames a function whose old symbol takes other arguments, and the table must do the same.
// The exception is a second version with the same arguments, which drivers before 12.8 lack.
#define EXPANDED(symbol) #symbol
#define CHECK(type, symbol, written)                                   \
  static_assert(kSameCall<type, decltype(symbol)>, written);           \
  static_assert(std::string_view(written) == EXPANDED(symbol) ||       \
                    std::string_view(written) == "cuEventElapsedTime", \
                written);
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define SHARED(member, required, hip, cuda, parameters) CHECK(int parameters, cuda, #cuda)
#define OWN(member, required, symbol, type) CHECK(type, symbol, #symbol)
#define RTC(member, hip, cuda, type) CHECK(type, cuda, #cuda)
// NOLINTEND(bugprone-macro-parentheses)
TUNER_GPU_FUNCTIONS(SHARED)
TUNER_CUDA_FUNCTIONS(OWN)
TUNER_RTC_FUNCTIONS(RTC)

static_assert(sizeof(CudaOverlap) == sizeof(CUlaunchAttribute));
static_assert(offsetof(CudaOverlap, value) == offsetof(CUlaunchAttribute, value));
TUNER_SAME_NUMBER(CudaOverlap().id, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);
static_assert(sizeof(CudaLaunch) == sizeof(CUlaunchConfig));
static_assert(offsetof(CudaLaunch, stream) == offsetof(CUlaunchConfig, hStream));
static_assert(offsetof(CudaLaunch, attribute_count) == offsetof(CUlaunchConfig, numAttrs));

TUNER_SAME_NUMBER(kSuccess, CUDA_SUCCESS);
TUNER_SAME_NUMBER(kInvalidValue, CUDA_ERROR_INVALID_VALUE);
TUNER_SAME_NUMBER(kOutOfMemory, CUDA_ERROR_OUT_OF_MEMORY);
TUNER_SAME_NUMBER(kStubLibrary, CUDA_ERROR_STUB_LIBRARY);
TUNER_SAME_NUMBER(kNoDevice, CUDA_ERROR_NO_DEVICE);
TUNER_SAME_NUMBER(kInvalidDevice, CUDA_ERROR_INVALID_DEVICE);
TUNER_SAME_NUMBER(kInvalidImage, CUDA_ERROR_INVALID_IMAGE);
TUNER_SAME_NUMBER(kNoBinaryForGpu, CUDA_ERROR_NO_BINARY_FOR_GPU);
TUNER_SAME_NUMBER(kEccUncorrectable, CUDA_ERROR_ECC_UNCORRECTABLE);
TUNER_SAME_NUMBER(kInvalidKernelFile, CUDA_ERROR_INVALID_PTX);
TUNER_SAME_NUMBER(kLinkUncorrectable, CUDA_ERROR_NVLINK_UNCORRECTABLE);
TUNER_SAME_NUMBER(kInvalidSource, CUDA_ERROR_INVALID_SOURCE);
TUNER_SAME_NUMBER(kSymbolNotFound, CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND);
TUNER_SAME_NUMBER(kObjectInitFailed, CUDA_ERROR_SHARED_OBJECT_INIT_FAILED);
TUNER_SAME_NUMBER(kNotFound, CUDA_ERROR_NOT_FOUND);
TUNER_SAME_NUMBER(kIllegalAddress, CUDA_ERROR_ILLEGAL_ADDRESS);
TUNER_SAME_NUMBER(kLaunchOutOfResources, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
TUNER_SAME_NUMBER(kMisalignedAddress, CUDA_ERROR_MISALIGNED_ADDRESS);
TUNER_SAME_NUMBER(kInvalidAddressSpace, CUDA_ERROR_INVALID_ADDRESS_SPACE);
TUNER_SAME_NUMBER(kLaunchFailure, CUDA_ERROR_LAUNCH_FAILED);
TUNER_SAME_NUMBER(kInvalidClusterSize, CUDA_ERROR_INVALID_CLUSTER_SIZE);

TUNER_SAME_NUMBER(kFunctionMaxThreads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
TUNER_SAME_NUMBER(kFunctionSharedBytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
TUNER_SAME_NUMBER(kFunctionScratchBytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
TUNER_SAME_NUMBER(kFunctionMaxDynamicSharedBytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
TUNER_SAME_NUMBER(kStreamNonBlocking, CU_STREAM_NON_BLOCKING);
TUNER_SAME_NUMBER(kCaptureRelaxed, CU_STREAM_CAPTURE_MODE_RELAXED);

TUNER_SAME_NUMBER(kCudaCapabilityMajor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
TUNER_SAME_NUMBER(kCudaCapabilityMinor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
TUNER_SAME_NUMBER(kCudaAttributes.compute_units, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
TUNER_SAME_NUMBER(kCudaAttributes.wave_size, CU_DEVICE_ATTRIBUTE_WARP_SIZE);
TUNER_SAME_NUMBER(kCudaAttributes.max_threads_per_block, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
TUNER_SAME_NUMBER(kCudaAttributes.max_block_x, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X);
TUNER_SAME_NUMBER(kCudaAttributes.max_block_x + 1, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y);
TUNER_SAME_NUMBER(kCudaAttributes.max_block_x + 2, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z);
TUNER_SAME_NUMBER(kCudaAttributes.max_grid_x, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X);
TUNER_SAME_NUMBER(kCudaAttributes.max_grid_x + 1, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y);
TUNER_SAME_NUMBER(kCudaAttributes.max_grid_x + 2, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z);
TUNER_SAME_NUMBER(kCudaAttributes.max_shared_bytes,
                  CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
TUNER_SAME_NUMBER(kCudaAttributes.max_static_shared_bytes,
                  CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
TUNER_SAME_NUMBER(kCudaAttributes.max_registers_per_block,
                  CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK);
TUNER_SAME_NUMBER(kCudaAttributes.shared_bytes_per_unit,
                  CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
TUNER_SAME_NUMBER(kCudaAttributes.max_threads_per_unit,
                  CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
TUNER_SAME_NUMBER(kCudaAttributes.l2_bytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);

}  // namespace tuner::gpu
