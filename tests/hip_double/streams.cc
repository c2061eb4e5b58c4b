// HIP's functions for streams, events and graphs.

#include <memory>
#include <utility>

#include "tests/hip_double/queue.h"

using hip_double::Queue;

struct ihipStream_t {};

struct ihipEvent_t {
  // Shared with the queue, since an event may be destroyed while it waits there.
  std::shared_ptr<std::optional<double>> microseconds;
};

struct ihipGraph {
  hip_double::Commands commands;
};

struct hipGraphExec : ihipGraph {};

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned) {
  *stream = new ihipStream_t;
  return Queue::Get().error();
}

hipError_t hipStreamDestroy(hipStream_t stream) {
  delete stream;
  return Queue::Get().Drain();
}

hipError_t hipStreamSynchronize(hipStream_t) { return Queue::Get().Drain(); }

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned flags) {
  constexpr unsigned kDisableSystemFence = 0x20000000;
  const unsigned known = hip_double::RocmVersion() >= 6 ? kDisableSystemFence : 0;
  if ((flags & ~known) != 0) return hipErrorInvalidValue;
  *event = new ihipEvent_t;
  return Queue::Get().error();
}

hipError_t hipEventDestroy(hipEvent_t event) {
  delete event;
  return hipSuccess;
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t) {
  event->microseconds = std::make_shared<std::optional<double>>();
  return Queue::Get().Push([time = event->microseconds] { *time = Queue::Get().microseconds(); });
}

hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t stop) {
  if (!start->microseconds || !stop->microseconds) return hipErrorInvalidHandle;
  if (!*start->microseconds || !*stop->microseconds) return hipErrorNotReady;
  *milliseconds = (**stop->microseconds - **start->microseconds) / 1000;
  return hipSuccess;
}

hipError_t hipStreamBeginCapture(hipStream_t, hipStreamCaptureMode) {
  // Earlier versions have the symbols too, but the product must not rely on them.
  if (hip_double::RocmVersion() < 7) return hipErrorNotSupported;
  Queue& queue = Queue::Get();
  if (queue.capture) return hipErrorIllegalState;
  if (queue.error() == hipSuccess) queue.capture.emplace();
  return queue.error();
}

hipError_t hipStreamEndCapture(hipStream_t, hipGraph_t* graph) {
  std::optional<hip_double::Commands> commands = std::exchange(Queue::Get().capture, {});
  if (!commands) return hipErrorIllegalState;
  *graph = new ihipGraph{std::move(*commands)};
  return hipSuccess;
}

hipError_t hipStreamIsCapturing(hipStream_t, hipStreamCaptureStatus* status) {
  *status = Queue::Get().capture ? hipStreamCaptureStatusActive : hipStreamCaptureStatusNone;
  return hipSuccess;
}

hipError_t hipGraphDestroy(hipGraph_t graph) {
  delete graph;
  return hipSuccess;
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* instance, hipGraph_t graph,
                                        unsigned long long) {
  *instance = new hipGraphExec{*graph};
  return hipSuccess;
}

hipError_t hipGraphLaunch(hipGraphExec_t instance, hipStream_t) {
  Queue& queue = Queue::Get();
  if (queue.capture) return hipErrorStreamCaptureUnsupported;
  for (const auto& command : instance->commands) {
    if (const hipError_t error = queue.Push(command)) return error;
  }
  return queue.error();
}

hipError_t hipGraphExecDestroy(hipGraphExec_t instance) {
  delete instance;
  return hipSuccess;
}
