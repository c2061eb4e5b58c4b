#pragma once

#include <memory>
#include <optional>

#include "common/device/gpu_api.h"

namespace tuner {

// What must be current for calls to reach one device: its number on HIP, and a context on CUDA.
class GpuContext {
 public:
  // Starts the runtime. With no index it takes the thread's current device. A guest shares the
  // thread's current context if that is on the device, and changes nothing; anyone else becomes
  // current for good.
  GpuContext(const GpuApi& api, std::optional<int> index, bool as_guest);

  const GpuApi& api() const { return api_; }
  int index() const { return index_; }

  // Is current until the result, which may outlive this, is destroyed.
  [[nodiscard]] std::shared_ptr<void> Enter() const;

 private:
  int CurrentDevice() const;
  void MakeCurrent() const;

  const GpuApi& api_;
  int index_ = 0;
  void* context_ = nullptr;
};

}  // namespace tuner
