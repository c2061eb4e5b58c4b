#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "common/device/device.h"

// clang-format off
#define TUNER_OPENCL_FUNCTIONS(ROW)                                                              \
  ROW(clBuildProgram) ROW(clCreateBuffer) ROW(clCreateCommandQueue) ROW(clCreateContext)         \
  ROW(clCreateKernel) ROW(clCreateProgramWithBinary) ROW(clCreateProgramWithSource)              \
  ROW(clCreateSubBuffer) ROW(clEnqueueCopyBuffer) ROW(clEnqueueNDRangeKernel)                    \
  ROW(clEnqueueReadBuffer) ROW(clEnqueueWriteBuffer) ROW(clFinish) ROW(clGetDeviceIDs)           \
  ROW(clGetDeviceInfo) ROW(clGetEventProfilingInfo) ROW(clGetKernelArgInfo) ROW(clGetKernelInfo) \
  ROW(clGetKernelWorkGroupInfo) ROW(clGetPlatformIDs) ROW(clGetPlatformInfo)                     \
  ROW(clGetProgramBuildInfo) ROW(clGetProgramInfo) ROW(clReleaseCommandQueue)                    \
  ROW(clReleaseContext) ROW(clReleaseEvent) ROW(clReleaseKernel) ROW(clReleaseMemObject)         \
  ROW(clReleaseProgram) ROW(clSetKernelArg) ROW(clGetCommandQueueInfo) ROW(clRetainContext)      \
  ROW(clRetainMemObject)
// clang-format on

namespace tuner {

// Owns a cl_context, a cl_mem or the like.
template <typename Handle>
using ClHandle = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

// The OpenCL loader.
struct OpenClApi {
  // Throws an Error that names each library tried, and the remedy.
  OpenClApi();

  // Of all platforms, leaving out any that fails.
  std::vector<cl_device_id> Devices() const;
  v1::DeviceInfo Describe(cl_device_id device, int index) const;
  ClHandle<cl_context> CreateContext(cl_device_id device) const;

// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a name.
#define TUNER_ROW(name) std::add_pointer_t<decltype(::name)> name = nullptr;
  TUNER_OPENCL_FUNCTIONS(TUNER_ROW)
#undef TUNER_ROW
};

// Throws a DeviceError unless `status` is success.
void CheckCl(std::string_view call, cl_int status);

// The answer of a clGet...Info function, given the arguments before the size.
template <typename Value, typename Function, typename... Arguments>
Value QueryCl(Function function, Arguments... arguments) {
  constexpr std::string_view kCall = "an OpenCL query";
  Value value{};
  if constexpr (std::is_trivially_copyable_v<Value>) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): some answers are handles.
    CheckCl(kCall, function(arguments..., sizeof(Value), &value, nullptr));
  } else {
    size_t bytes = 0;
    CheckCl(kCall, function(arguments..., 0, nullptr, &bytes));
    value.resize(bytes / sizeof(value[0]));
    if (bytes != 0) CheckCl(kCall, function(arguments..., bytes, value.data(), nullptr));
    if (std::is_same_v<Value, std::string> && bytes != 0) value.pop_back();
  }
  return value;
}

}  // namespace tuner
