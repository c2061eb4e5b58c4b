#include "common/device/opencl_api.h"

#include "common/device/library.h"

namespace tuner {
namespace {

using Kind = DeviceError::Kind;

struct KnownStatus {
  cl_int status;
  const char* name;
  Kind kind;
};

#define TUNER_STATUS(status, kind) \
  { status, #status, Kind::kind }
constexpr KnownStatus kStatuses[] = {
    TUNER_STATUS(CL_MEM_OBJECT_ALLOCATION_FAILURE, kOutOfMemory),
    TUNER_STATUS(CL_OUT_OF_HOST_MEMORY, kOutOfMemory),
    TUNER_STATUS(CL_INVALID_BUFFER_SIZE, kOutOfMemory),
    TUNER_STATUS(CL_INVALID_WORK_GROUP_SIZE, kRefused),
    TUNER_STATUS(CL_INVALID_WORK_ITEM_SIZE, kRefused),
    TUNER_STATUS(CL_INVALID_GLOBAL_WORK_SIZE, kRefused),
    TUNER_STATUS(CL_BUILD_PROGRAM_FAILURE, kBadCode),
    TUNER_STATUS(CL_INVALID_BINARY, kBadCode),
    TUNER_STATUS(CL_INVALID_KERNEL_NAME, kBadCode),
    TUNER_STATUS(CL_INVALID_KERNEL_ARGS, kBadCode),
    TUNER_STATUS(CL_INVALID_ARG_SIZE, kBadCode),
    TUNER_STATUS(CL_INVALID_ARG_VALUE, kBadCode),
    TUNER_STATUS(CL_OUT_OF_RESOURCES, kOther),
    TUNER_STATUS(CL_DEVICE_NOT_AVAILABLE, kOther),
    TUNER_STATUS(CL_COMPILER_NOT_AVAILABLE, kOther),
    TUNER_STATUS(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, kOther),
    TUNER_STATUS(CL_INVALID_COMMAND_QUEUE, kOther),
    TUNER_STATUS(CL_INVALID_MEM_OBJECT, kOther),
    TUNER_STATUS(CL_INVALID_VALUE, kOther),
};

}  // namespace

OpenClApi::OpenClApi() {
  const Library library({.what = "OpenCL",
                         .variable = "TUNER_OPENCL_LIBRARY",
                         .names = {"libOpenCL.so.1", "libOpenCL.so"},
                         .usual = {"/opt/rocm/lib"},
                         .remedy = "Install a driver for it (pocl-opencl-icd runs on the CPU)"});
#define TUNER_ROW(name) library.Bind(name, #name);
  TUNER_OPENCL_FUNCTIONS(TUNER_ROW)
}

std::vector<cl_device_id> OpenClApi::Devices() const {
  cl_uint count = 0;
  if (clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<cl_platform_id> platforms(count);
  CheckCl("clGetPlatformIDs", clGetPlatformIDs(count, platforms.data(), nullptr));
  std::vector<cl_device_id> devices;
  for (cl_platform_id platform : platforms) {
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) continue;
    std::vector<cl_device_id> found(count);
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, found.data(), nullptr) == CL_SUCCESS) {
      devices.insert(devices.end(), found.begin(), found.end());
    }
  }
  return devices;
}

ClHandle<cl_context> OpenClApi::CreateContext(cl_device_id device) const {
  cl_int status = CL_SUCCESS;
  ClHandle<cl_context> context(clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status),
                               clReleaseContext);
  CheckCl("clCreateContext", status);
  return context;
}

void CheckCl(std::string_view call, cl_int status) {
  if (status == CL_SUCCESS) return;
  KnownStatus found{status, "error", Kind::kOther};
  for (const KnownStatus& known : kStatuses) {
    if (known.status == status) found = known;
  }
  throw DeviceError(found.kind, fmt::format("{} failed: {} ({})", call, found.name, status));
}

}  // namespace tuner
