#include "common/device/gpu_stream.h"

#include <algorithm>

namespace tuner {
namespace {

GpuHandle CreateStream(const GpuApi& api, int index) {
  const auto call = [&](const auto& function, auto... arguments) {
    const int status = function(arguments...);
    if (status == gpu::kOutOfMemory) {
      throw DeviceError(DeviceError::Kind::kOutOfMemory, api.Describe(function.symbol, status));
    }
    api.Check(function.symbol, status);
  };
  if (api.is_hip()) {
    call(api.hip_set_device, index);
  } else {
    // The context is kept until the process ends, as HIP's is.
    int device = 0;
    void* context = nullptr;
    call(api.device_get, &device, index);
    call(api.cuda_retain_context, &context, device);
    call(api.cuda_set_context, context);
  }
  void* stream = nullptr;
  call(api.stream_create, &stream, gpu::kStreamNonBlocking);
  return {stream, api.stream_destroy.address};
}

}  // namespace

GpuStream::GpuStream(const GpuApi& api, int index) : api_(api), stream_(CreateStream(api, index)) {}

void GpuStream::Synchronize() const { api_.Call(api_.stream_synchronize, handle()); }

void GpuStream::CheckHarmless(const char* symbol, int status, DeviceError::Kind kind,
                              std::initializer_list<int> harmless) const {
  if (std::ranges::find(harmless, status) == harmless.end()) return;
  if (!capturing_) Synchronize();
  throw DeviceError(kind, api_.Describe(symbol, status));
}

GpuHandle GpuStream::Capture(const std::function<void()>& launches) {
  api_.Call(api_.capture_begin, handle(), gpu::kCaptureRelaxed);
  capturing_ = true;
  std::exception_ptr failure;
  try {
    launches();
  } catch (...) {
    failure = std::current_exception();
  }
  capturing_ = false;
  void* captured = nullptr;
  const int ended = api_.capture_end(handle(), &captured);
  const GpuHandle graph(captured, api_.graph_destroy.address);
  if (failure) std::rethrow_exception(failure);
  api_.Check(api_.capture_end.symbol, ended);

  void* instance = nullptr;
  const int status = api_.graph_instantiate(&instance, graph.get(), 0ULL);
  CheckHarmless(api_.graph_instantiate.symbol, status, DeviceError::Kind::kOutOfMemory,
                {gpu::kOutOfMemory});
  api_.Check(api_.graph_instantiate.symbol, status);
  GpuHandle executable(instance, api_.graph_release.address);
  // Otherwise its first launch would include the upload.
  if (api_.cuda_graph_upload) api_.Call(api_.cuda_graph_upload, instance, handle());
  return executable;
}

}  // namespace tuner
