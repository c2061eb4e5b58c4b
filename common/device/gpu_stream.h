#pragma once

#include <initializer_list>
#include <memory>
#include <optional>
#include <utility>

#include "common/device/device.h"
#include "common/device/gpu_context.h"

namespace tuner {

// Owns a handle of the runtime.
using GpuHandle = std::unique_ptr<void, int (*)(void*)>;

// A stream on one device, for which a caller's stream can stand in.
class GpuStream {
 public:
  explicit GpuStream(const GpuContext& context);

  const GpuApi& api() const { return api_; }
  // Captures use our own stream, since the default one cannot be captured.
  void* handle() const { return borrowed_ && !capturing_ ? *borrowed_ : stream_.get(); }
  // Whether we, or the owner of a borrowed stream, are recording it.
  bool capturing() const;
  // Returns the one that stood in before.
  std::optional<void*> Borrow(std::optional<void*> stream) {
    return std::exchange(borrowed_, stream);
  }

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
  std::optional<void*> borrowed_;
  bool capturing_ = false;
};

}  // namespace tuner
