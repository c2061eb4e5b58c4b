#pragma once

#include <array>
#include <span>
#include <vector>

#include "common/device/opencl_api.h"

namespace tuner {

class OpenClMemory final : public Memory {
 public:
  OpenClMemory(const OpenClApi& api, cl_context context, size_t size);
  // Shares a caller's buffer.
  OpenClMemory(const OpenClApi& api, cl_mem buffer, size_t size);
  OpenClMemory(const OpenClMemory& parent, size_t offset, size_t size);

  size_t size() const override { return size_; }
  void* address() const override { return nullptr; }
  std::unique_ptr<Memory> Slice(size_t offset, size_t size) override;

  cl_mem buffer() const { return buffer_.get(); }
  // The allocation that this lies in, and where. OpenCL has no sub-buffers of sub-buffers.
  cl_mem whole() const { return whole_; }
  size_t offset() const { return offset_; }

 private:
  const OpenClApi& api_;
  ClHandle<cl_mem> buffer_;
  cl_mem whole_ = nullptr;
  size_t offset_ = 0;
  size_t size_;
};

class OpenClKernel final : public Kernel {
 public:
  // Throws a DeviceError of kind kBadCode if the built `program` lacks the kernel.
  OpenClKernel(const OpenClApi& api, cl_device_id device, cl_program program,
               const std::string& name);

  const v1::CompiledKernel& info() const override { return info_; }

  // `event` may be null.
  void Launch(cl_command_queue queue, const LaunchShape& shape,
              std::span<const KernelArgument> arguments, cl_event* event);

 private:
  enum class Parameter { kUnknown, kValue, kBuffer, kLocal };

  void SetArguments(std::span<const KernelArgument> arguments, uint32_t shared_bytes);
  void SetArgument(cl_uint index, Parameter given, size_t bytes, const void* value);

  const OpenClApi& api_;
  ClHandle<cl_kernel> kernel_;
  v1::CompiledKernel info_;
  std::vector<Parameter> parameters_;
  // Zeros if the kernel takes any block.
  std::array<size_t, 3> required_block_{};
};

}  // namespace tuner
