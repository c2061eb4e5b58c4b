#include "common/device/opencl_kernel.h"

#include <fmt/format.h>

#include "common/device/backends.h"

namespace tuner {

using Kind = DeviceError::Kind;

OpenClMemory::OpenClMemory(const OpenClApi& api, cl_context context, size_t size)
    : api_(api), buffer_(nullptr, api.clReleaseMemObject), size_(size) {
  cl_int status = CL_SUCCESS;
  buffer_.reset(
      api.clCreateBuffer(context, CL_MEM_READ_WRITE, std::max<size_t>(size, 1), nullptr, &status));
  CheckCl("clCreateBuffer", status);
  whole_ = buffer();
}

OpenClMemory::OpenClMemory(const OpenClApi& api, cl_mem buffer, size_t size)
    : api_(api), buffer_(nullptr, api.clReleaseMemObject), whole_(buffer), size_(size) {
  CheckCl("clRetainMemObject", api.clRetainMemObject(buffer));
  buffer_.reset(buffer);
}

OpenClMemory::OpenClMemory(const OpenClMemory& parent, size_t offset, size_t size)
    : api_(parent.api_),
      buffer_(nullptr, api_.clReleaseMemObject),
      whole_(parent.whole_),
      offset_(parent.offset_ + offset),
      size_(size) {
  const cl_buffer_region region{offset_, size};
  cl_int status = CL_SUCCESS;
  buffer_.reset(api_.clCreateSubBuffer(whole_, CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION,
                                       &region, &status));
  CheckCl("clCreateSubBuffer", status);
}

std::unique_ptr<Memory> OpenClMemory::Slice(size_t offset, size_t size) {
  CheckRange(*this, offset, size);
  return std::make_unique<OpenClMemory>(*this, offset, size);
}

OpenClKernel::OpenClKernel(const OpenClApi& api, cl_device_id device, cl_program program,
                           const std::string& name)
    : api_(api), kernel_(nullptr, api.clReleaseKernel) {
  cl_int status = CL_SUCCESS;
  kernel_.reset(api.clCreateKernel(program, name.c_str(), &status));
  CheckCl("clCreateKernel", status);
  cl_kernel kernel = kernel_.get();

  const auto query = api.clGetKernelWorkGroupInfo;
  required_block_ =
      QueryCl<std::array<size_t, 3>>(query, kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
  const size_t required = required_block_[0] * required_block_[1] * required_block_[2];
  const auto most = QueryCl<size_t>(query, kernel, device, CL_KERNEL_WORK_GROUP_SIZE);
  info_.set_name(name);
  info_.set_symbol(name);
  info_.set_max_threads(required == 0 ? most : std::min(required, most));
  info_.set_shared_bytes(QueryCl<cl_ulong>(query, kernel, device, CL_KERNEL_LOCAL_MEM_SIZE));

  parameters_.resize(QueryCl<cl_uint>(api.clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS));
  for (cl_uint i = 0; i < parameters_.size(); ++i) {
    // Not every driver keeps this in a binary.
    cl_kernel_arg_address_qualifier space = 0;
    if (api.clGetKernelArgInfo(kernel, i, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof(space), &space,
                               nullptr) != CL_SUCCESS) {
      break;
    }
    parameters_[i] = space == CL_KERNEL_ARG_ADDRESS_PRIVATE ? Parameter::kValue
                     : space == CL_KERNEL_ARG_ADDRESS_LOCAL ? Parameter::kLocal
                                                            : Parameter::kBuffer;
  }
}

void OpenClKernel::SetArgument(cl_uint index, Parameter given, size_t bytes, const void* value) {
  // A driver would take the bytes of a value for a buffer's handle, and follow it.
  constexpr const char* kNames[] = {"", "a value", "a buffer", "local memory"};
  const Parameter expected = parameters_[index];
  if (expected != Parameter::kUnknown && expected != given) {
    throw DeviceError(Kind::kBadCode,
                      fmt::format("argument {} of kernel {} takes {}, and the launch gives {}",
                                  index + 1, info_.name(), kNames[static_cast<int>(expected)],
                                  kNames[static_cast<int>(given)]));
  }
  const cl_int status = api_.clSetKernelArg(kernel_.get(), index, bytes, value);
  if (status == CL_SUCCESS) return;
  CheckCl(fmt::format("giving {} bytes to argument {} of kernel {}: clSetKernelArg", bytes,
                      index + 1, info_.name()),
          status);
}

void OpenClKernel::SetArguments(std::span<const KernelArgument> arguments, uint32_t shared_bytes) {
  const size_t count = arguments.size() + (shared_bytes > 0 ? 1 : 0);
  if (count != parameters_.size()) {
    throw DeviceError(Kind::kBadCode,
                      fmt::format("kernel {} takes {} arguments, and the launch gives {}{}",
                                  info_.name(), parameters_.size(), count,
                                  shared_bytes > 0 ? ", the last for its shared_bytes" : ""));
  }
  for (cl_uint i = 0; i < arguments.size(); ++i) {
    if (const auto* memory = std::get_if<const Memory*>(&arguments[i])) {
      cl_mem buffer = static_cast<const OpenClMemory*>(*memory)->buffer();
      SetArgument(i, Parameter::kBuffer, sizeof(cl_mem), &buffer);
    } else {
      const auto& value = std::get<std::string>(arguments[i]);
      SetArgument(i, Parameter::kValue, value.size(), value.data());
    }
  }
  if (shared_bytes > 0) SetArgument(arguments.size(), Parameter::kLocal, shared_bytes, nullptr);
}

void OpenClKernel::Launch(cl_command_queue queue, const LaunchShape& shape,
                          std::span<const KernelArgument> arguments, cl_event* event) {
  const std::array<size_t, 3> block{shape.block.x(), shape.block.y(), shape.block.z()};
  if (required_block_[0] != 0 && block != required_block_) {
    throw DeviceError(
        Kind::kRefused,
        fmt::format("kernel {} requires a block of {}, and the launch has {}", info_.name(),
                    fmt::join(required_block_, "x"), fmt::join(block, "x")));
  }
  SetArguments(arguments, shape.shared_bytes);
  const std::array<size_t, 3> threads{shape.grid.x() * block[0], shape.grid.y() * block[1],
                                      shape.grid.z() * block[2]};
  const cl_int status = api_.clEnqueueNDRangeKernel(
      queue, kernel_.get(), 3, nullptr, threads.data(), block.data(), 0, nullptr, event);
  if (status == CL_OUT_OF_RESOURCES) {
    // An earlier kernel's fault is reported in the same way.
    CheckCl("clFinish", api_.clFinish(queue));
    throw DeviceError(Kind::kRefused, "clEnqueueNDRangeKernel failed: CL_OUT_OF_RESOURCES (-5)");
  }
  CheckCl("clEnqueueNDRangeKernel", status);
}

}  // namespace tuner
