#pragma once

#include <bit>
#include <cstdint>
#include <memory>

#include "common/device/backends.h"
#include "common/device/gpu_api.h"

namespace tuner {

class GpuMemory final : public Memory {
 public:
  // `owner` is null for a view.
  GpuMemory(const GpuApi* owner, uint64_t address, size_t size)
      : owner_(owner), address_(address), size_(size) {}
  ~GpuMemory() override {
    if (owner_ != nullptr) owner_->free(address_);
  }

  size_t size() const override { return size_; }
  void* address() const override { return std::bit_cast<void*>(address_); }
  std::unique_ptr<Memory> Slice(size_t offset, size_t size) override {
    CheckRange(*this, offset, size);
    return std::make_unique<GpuMemory>(nullptr, address_ + offset, size);
  }

  static const uint64_t& Address(const Memory& memory) {
    return static_cast<const GpuMemory&>(memory).address_;
  }

 private:
  const GpuApi* owner_;
  uint64_t address_;
  size_t size_;
};

}  // namespace tuner
