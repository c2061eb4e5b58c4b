#include "common/device/gpu_stream.h"

#include <algorithm>

namespace tuner {
namespace {

GpuHandle CreateStream(const GpuContext& context) {
  const GpuApi& api = context.api();
  const std::shared_ptr<void> entered = context.Enter();
  void* stream = nullptr;
  api.Start(api.stream_create, &stream, gpu::kStreamNonBlocking);
  return {stream, api.stream_destroy.address};
}

}  // namespace

GpuStream::GpuStream(const GpuContext& context)
    : api_(context.api()), stream_(CreateStream(context)) {}

bool GpuStream::capturing() const {
  if (capturing_ || !borrowed_ || !api_.capture_status) return capturing_;
  int status = 0;
  api_.Call(api_.capture_status, *borrowed_, &status);
  return status != 0;
}

void GpuStream::Synchronize() const { api_.Call(api_.stream_synchronize, handle()); }

void GpuStream::CheckHarmless(const char* symbol, int status, DeviceError::Kind kind,
                              std::initializer_list<int> harmless) const {
  if (std::ranges::find(harmless, status) == harmless.end()) return;
  if (!capturing()) Synchronize();
  throw DeviceError(kind, api_.Describe(symbol, status));
}

GpuHandle GpuStream::Capture(const std::function<void()>& launches) {
  api_.Call(api_.capture_begin, stream_.get(), gpu::kCaptureRelaxed);
  capturing_ = true;
  std::exception_ptr failure;
  try {
    launches();
  } catch (...) {
    failure = std::current_exception();
  }
  capturing_ = false;
  void* captured = nullptr;
  const int ended = api_.capture_end(stream_.get(), &captured);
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
