#pragma once

#include <initializer_list>
#include <memory>

#include "common/device/device.h"
#include "common/device/gpu_api.h"

namespace tuner {

// Owns a handle of the runtime.
using GpuHandle = std::unique_ptr<void, int (*)(void*)>;

// A stream on one device, which it makes the calling thread's current one.
class GpuStream {
 public:
  GpuStream(const GpuApi& api, int index);

  const GpuApi& api() const { return api_; }
  void* handle() const { return stream_.get(); }
  bool capturing() const { return capturing_; }

  void Synchronize() const;

  // Throws a DeviceError of `kind` if `status` is one of `harmless`. An earlier kernel's fault can
  // surface from any call under the same numbers, so the stream must first prove to be sound.
  void CheckHarmless(const char* symbol, int status, DeviceError::Kind kind,
                     std::initializer_list<int> harmless) const;

  // The executable graph of what `launches` queues.
  GpuHandle Capture(const std::function<void()>& launches);

 private:
  const GpuApi& api_;
  GpuHandle stream_;
  bool capturing_ = false;
};

}  // namespace tuner
