#include "common/device/gpu_context.h"

#include "common/device/backends.h"
#include "common/device/gpu_info.h"

namespace tuner {

GpuContext::GpuContext(const GpuApi& api, std::optional<int> index, bool as_guest) : api_(api) {
  const int count = StartRuntime(api);
  if (count > 0 && as_guest) {
    if (!api.is_hip()) api.Call(api.cuda_get_context, &context_);
    index_ = CurrentDevice();
  }
  if (index && *index != index_) {
    index_ = *index;
    context_ = nullptr;
  }
  CheckDeviceIndex(api.backend, index_, count);
  if (!api.is_hip() && context_ == nullptr) {
    // The context is kept until the process ends, as HIP's is.
    int device = 0;
    api.Call(api.device_get, &device, index_);
    api.Start(api.cuda_retain_context, &context_, device);
  }
  if (!as_guest) MakeCurrent();
}

int GpuContext::CurrentDevice() const {
  int device = 0;
  if (api_.is_hip()) {
    api_.Call(api_.hip_get_device, &device);
  } else if (context_ != nullptr) {
    api_.Call(api_.cuda_context_device, &device);
  }
  return device;
}

void GpuContext::MakeCurrent() const {
  if (api_.is_hip()) {
    api_.Start(api_.hip_set_device, index_);
  } else {
    api_.Start(api_.cuda_set_context, context_);
  }
}

std::shared_ptr<void> GpuContext::Enter() const {
  if (api_.is_hip()) {
    const int before = CurrentDevice();
    if (before == index_) return nullptr;
    MakeCurrent();
    return {nullptr, [set = api_.hip_set_device, before](void*) { set(before); }};
  }
  void* before = nullptr;
  api_.Call(api_.cuda_get_context, &before);
  if (before == context_) return nullptr;
  MakeCurrent();
  return {before, api_.cuda_set_context};
}

}  // namespace tuner
