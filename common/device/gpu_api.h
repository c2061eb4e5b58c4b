#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "tuner/v1/device.pb.h"

// HIP's module API mirrors CUDA's driver API, so one table serves both. Tests hold every row and
// number here against the vendors' headers. Handles are void*, and device addresses uint64_t.
//
// ROW(member, required, HIP's symbol, CUDA's symbol, parameters). All return an error code.
// clang-format off
#define TUNER_GPU_FUNCTIONS(ROW)                                                                   \
  ROW(init, true, hipInit, cuInit, (unsigned))                                                     \
  ROW(version, true, hipRuntimeGetVersion, cuDriverGetVersion, (int*))                             \
  ROW(device_count, true, hipGetDeviceCount, cuDeviceGetCount, (int*))                             \
  ROW(device_get, true, hipDeviceGet, cuDeviceGet, (int*, int))                                    \
  ROW(device_name, true, hipDeviceGetName, cuDeviceGetName, (char*, int, int))                     \
  ROW(device_memory, true, hipDeviceTotalMem, cuDeviceTotalMem_v2, (size_t*, int))                 \
  ROW(device_attribute, true, hipDeviceGetAttribute, cuDeviceGetAttribute, (int*, int, int))       \
  ROW(device_pci_address, true, hipDeviceGetPCIBusId, cuDeviceGetPCIBusId, (char*, int, int))      \
  ROW(allocate, true, hipMalloc, cuMemAlloc_v2, (uint64_t*, size_t))                               \
  ROW(free, true, hipFree, cuMemFree_v2, (uint64_t))                                               \
  ROW(write, true, hipMemcpyHtoDAsync, cuMemcpyHtoDAsync_v2,                                       \
      (uint64_t, const void*, size_t, void*))                                                      \
  ROW(read, true, hipMemcpyDtoHAsync, cuMemcpyDtoHAsync_v2, (void*, uint64_t, size_t, void*))      \
  ROW(copy, true, hipMemcpyDtoDAsync, cuMemcpyDtoDAsync_v2, (uint64_t, uint64_t, size_t, void*))   \
  ROW(stream_create, true, hipStreamCreateWithFlags, cuStreamCreate, (void**, unsigned))           \
  ROW(stream_destroy, true, hipStreamDestroy, cuStreamDestroy_v2, (void*))                         \
  ROW(stream_synchronize, true, hipStreamSynchronize, cuStreamSynchronize, (void*))                \
  ROW(event_create, true, hipEventCreateWithFlags, cuEventCreate, (void**, unsigned))              \
  ROW(event_destroy, true, hipEventDestroy, cuEventDestroy_v2, (void*))                            \
  ROW(event_record, true, hipEventRecord, cuEventRecord, (void*, void*))                           \
  ROW(event_elapsed, true, hipEventElapsedTime, cuEventElapsedTime, (float*, void*, void*))        \
  ROW(module_load, true, hipModuleLoadData, cuModuleLoadData, (void**, const void*))               \
  ROW(module_unload, true, hipModuleUnload, cuModuleUnload, (void*))                               \
  ROW(module_function, true, hipModuleGetFunction, cuModuleGetFunction,                            \
      (void**, void*, const char*))                                                                \
  ROW(module_variable, true, hipModuleGetGlobal, cuModuleGetGlobal_v2,                             \
      (uint64_t*, size_t*, void*, const char*))                                                    \
  ROW(function_attribute, true, hipFuncGetAttribute, cuFuncGetAttribute, (int*, int, void*))       \
  ROW(launch, true, hipModuleLaunchKernel, cuLaunchKernel,                                         \
      (void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*, void**, \
       void**))                                                                                    \
  ROW(capture_begin, false, hipStreamBeginCapture, cuStreamBeginCapture_v2, (void*, int))          \
  ROW(capture_end, false, hipStreamEndCapture, cuStreamEndCapture, (void*, void**))                \
  ROW(capture_status, false, hipStreamIsCapturing, cuStreamIsCapturing, (void*, int*))             \
  ROW(graph_destroy, false, hipGraphDestroy, cuGraphDestroy, (void*))                              \
  ROW(graph_instantiate, false, hipGraphInstantiateWithFlags, cuGraphInstantiateWithFlags,         \
      (void**, void*, unsigned long long))                                                         \
  ROW(graph_launch, false, hipGraphLaunch, cuGraphLaunch, (void*, void*))                          \
  ROW(graph_release, false, hipGraphExecDestroy, cuGraphExecDestroy, (void*))

// ROW(member, required, symbol, type), for what only one of them has.
#define TUNER_HIP_FUNCTIONS(ROW)                                                                   \
  ROW(hip_error_name, true, hipGetErrorName, const char*(int))                                     \
  ROW(hip_get_device, true, hipGetDevice, int(int*))                                               \
  ROW(hip_set_device, true, hipSetDevice, int(int))                                                \
  ROW(hip_properties_5, false, hipGetDeviceProperties, int(void*, int))

// Absent from ROCm 5 and its headers.
#define TUNER_HIP_6_FUNCTIONS(ROW)                                                                 \
  ROW(hip_properties_6, false, hipGetDevicePropertiesR0600, int(void*, int))

#define TUNER_CUDA_FUNCTIONS(ROW)                                                                  \
  ROW(cuda_error_name, true, cuGetErrorName, int(int, const char**))                               \
  ROW(cuda_retain_context, true, cuDevicePrimaryCtxRetain, int(void**, int))                       \
  ROW(cuda_get_context, true, cuCtxGetCurrent, int(void**))                                        \
  ROW(cuda_context_device, true, cuCtxGetDevice, int(int*))                                        \
  ROW(cuda_set_context, true, cuCtxSetCurrent, int(void*))                                         \
  ROW(cuda_set_function_attribute, true, cuFuncSetAttribute, int(void*, int, int))                 \
  ROW(cuda_parameter_info, false, cuFuncGetParamInfo, int(void*, size_t, size_t*, size_t*))        \
  ROW(cuda_launch_with, false, cuLaunchKernelEx, int(const void*, void*, void**, void**))          \
  ROW(cuda_graph_upload, false, cuGraphUpload, int(void*, void*))
// clang-format on

namespace tuner {
namespace gpu {

// Both runtimes give these the same numbers, where they have them.
enum Status {
  kSuccess = 0,
  kInvalidValue = 1,
  kOutOfMemory = 2,
  kInvalidConfiguration = 9,
  kStubLibrary = 34,
  kNoDevice = 100,
  kInvalidDevice = 101,
  kInvalidImage = 200,
  kNoBinaryForGpu = 209,
  kEccUncorrectable = 214,
  kInvalidKernelFile = 218,
  kLinkUncorrectable = 220,
  kInvalidSource = 300,
  kSymbolNotFound = 302,
  kObjectInitFailed = 303,
  kNotFound = 500,
  kIllegalAddress = 700,
  kLaunchOutOfResources = 701,
  kMisalignedAddress = 716,
  kInvalidAddressSpace = 717,
  kLaunchFailure = 719,
  kInvalidClusterSize = 912,
};

enum FunctionAttribute {
  kFunctionMaxThreads = 0,
  kFunctionSharedBytes = 1,
  kFunctionScratchBytes = 3,
  kFunctionMaxDynamicSharedBytes = 8,
};

inline constexpr unsigned kStreamNonBlocking = 1;
inline constexpr int kCaptureRelaxed = 2;
inline constexpr unsigned kHipEventDisableSystemFence = 0x20000000;

// CUlaunchAttribute, set to allow a programmatic dependent launch.
struct CudaOverlap {
  int id = 6;
  alignas(8) std::array<int, 16> value{1};
};

// CUlaunchConfig.
struct CudaLaunch {
  std::array<unsigned, 3> grid;
  std::array<unsigned, 3> block;
  unsigned shared_bytes;
  void* stream;
  const CudaOverlap* attributes;
  unsigned attribute_count;
};

// The numbers of device attributes. Those for y and z follow the one for x.
struct Attributes {
  int compute_units;
  int wave_size;
  int max_threads_per_block;
  int max_block_x;
  int max_grid_x;
  int max_shared_bytes;
  int max_static_shared_bytes;
  int max_registers_per_block;
  int shared_bytes_per_unit;
  int max_threads_per_unit;
  int l2_bytes;
};
inline constexpr Attributes kHipAttributes{63, 87, 56, 26, 29, 74, 74, 71, 10002, 57, 19};
inline constexpr Attributes kCudaAttributes{16, 10, 1, 2, 5, 97, 8, 12, 81, 39, 38};
inline constexpr int kCudaCapabilityMajor = 75;
inline constexpr int kCudaCapabilityMinor = 76;

// Of hipDeviceProp_t, which is the only place that has the chip's name.
struct PropertiesLayout {
  size_t bytes;
  size_t arch_offset;
};
inline constexpr PropertiesLayout kHipProperties5{792, 396};
inline constexpr PropertiesLayout kHipProperties6{1472, 1160};

}  // namespace gpu

// A function of the runtime, with its symbol for messages. False if the runtime lacks it.
template <typename Type>
struct GpuFunction {
  template <typename... Arguments>
  auto operator()(Arguments... arguments) const {
    return address(arguments...);
  }
  explicit operator bool() const { return address != nullptr; }

  Type* address = nullptr;
  const char* symbol = "";
};

// The HIP runtime or the CUDA driver.
struct GpuApi {
  // Throws an Error that names each library tried, and the remedy.
  explicit GpuApi(v1::Backend backend);

  bool is_hip() const { return backend == v1::BACKEND_HIP; }
  // "hipMalloc failed: hipErrorOutOfMemory (2)".
  std::string Describe(const char* symbol, int status) const;
  // Throws a DeviceError, never of a kind that says that the device is still usable.
  void Check(const char* symbol, int status) const;

  template <typename Type, typename... Arguments>
  void Call(const GpuFunction<Type>& function, Arguments... arguments) const {
    Check(function.symbol, function(arguments...));
  }

  // For the calls that set a device up, which fail harmlessly if its memory is full.
  template <typename Type, typename... Arguments>
  void Start(const GpuFunction<Type>& function, Arguments... arguments) const {
    CheckStart(function.symbol, function(arguments...));
  }
  void CheckStart(const char* symbol, int status) const;

  v1::Backend backend;

#define TUNER_SHARED_ROW(member, required, hip, cuda, parameters) \
  GpuFunction<int parameters> member;
#define TUNER_OWN_ROW(member, required, symbol, type) GpuFunction<type> member;
  TUNER_GPU_FUNCTIONS(TUNER_SHARED_ROW)
  TUNER_HIP_FUNCTIONS(TUNER_OWN_ROW)
  TUNER_HIP_6_FUNCTIONS(TUNER_OWN_ROW)
  TUNER_CUDA_FUNCTIONS(TUNER_OWN_ROW)
#undef TUNER_SHARED_ROW
#undef TUNER_OWN_ROW
};

}  // namespace tuner
