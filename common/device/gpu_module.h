#pragma once

#include <vector>

#include "common/device/gpu_stream.h"

namespace tuner {

class GpuKernel final : public Kernel {
 public:
  GpuKernel(const GpuStream& stream, void* module, v1::CompiledKernel compiled);

  const v1::CompiledKernel& info() const override { return info_; }

  // `arguments` point to the values.
  void Launch(const LaunchShape& shape, bool overlap, std::vector<void*>& arguments);

 private:
  uint32_t Attribute(gpu::FunctionAttribute attribute) const;
  void ReadSignature();
  void AllowSharedBytes(uint32_t bytes);

  const GpuStream& stream_;
  void* function_ = nullptr;
  v1::CompiledKernel info_;
  // CUDA refuses more dynamic shared memory than this until it is asked.
  uint32_t allowed_shared_bytes_ = 0;
};

class GpuModule final : public LoadedModule {
 public:
  GpuModule(const GpuStream& stream, const v1::Binary& binary);
  ~GpuModule() override;

  Kernel& kernel(int index) override { return kernels_.at(index); }
  std::unique_ptr<Memory> Variable(const std::string& symbol) override;

 private:
  const GpuStream& stream_;
  // HIP keeps pointers into the image that it was given.
  std::string code_;
  GpuHandle module_;
  std::vector<GpuKernel> kernels_;
};

}  // namespace tuner
