#include <utility>

#include "common/device/backends.h"
#include "common/device/gpu_info.h"
#include "common/device/gpu_memory.h"
#include "common/device/gpu_module.h"

namespace tuner {
namespace {

// Graphs keep such launches from CUDA 12.3 on.
bool CanOverlap(const GpuApi& api, int index) {
  if (!api.cuda_launch_with) return false;
  int device = 0;
  int capability = 0;
  api.Call(api.device_get, &device, index);
  api.Call(api.device_attribute, &capability, gpu::kCudaCapabilityMajor, device);
  const RuntimeVersion version = ReadVersion(api);
  return capability >= 9 && std::pair(version.major, version.minor) >= std::pair(12, 3);
}

// HIP's graphs were in beta until ROCm 7.
bool TrustsGraphs(const GpuApi& api) {
  return api.capture_begin && api.capture_end && api.graph_destroy && api.graph_instantiate &&
         api.graph_launch && api.graph_release && (!api.is_hip() || ReadVersion(api).major >= 7);
}

class GpuDevice final : public Device {
 public:
  GpuDevice(v1::Backend backend, std::optional<int> index, bool as_guest)
      : api_(backend),
        context_(api_, index, as_guest),
        info_(ReadGpuInfo(api_, context_.index())),
        stream_(context_),
        overlaps_(CanOverlap(api_, context_.index())),
        uses_graphs_(TrustsGraphs(api_)),
        event_flags_(api_.is_hip() ? gpu::kHipEventDisableSystemFence : 0) {}

  const v1::DeviceInfo& info() const override { return info_; }

  void* stream() const override { return stream_.handle(); }

  std::shared_ptr<void> Enter(std::optional<void*> stream) override {
    std::shared_ptr<void> entered = context_.Enter();
    if (!stream) return entered;
    return {nullptr, [this, entered = std::move(entered), before = stream_.Borrow(stream)](void*) {
              stream_.Borrow(before);
            }};
  }

  std::shared_ptr<void>& library_state() override { return library_state_; }

  std::unique_ptr<Memory> Wrap(void* address, size_t bytes) override {
    return std::make_unique<GpuMemory>(nullptr, reinterpret_cast<uint64_t>(address), bytes);
  }

  std::unique_ptr<Memory> Allocate(size_t bytes) override {
    uint64_t address = 0;
    const int status = api_.allocate(&address, std::max<size_t>(bytes, 1));
    stream_.CheckHarmless(api_.allocate.symbol, status, DeviceError::Kind::kOutOfMemory,
                          {gpu::kOutOfMemory});
    api_.Check(api_.allocate.symbol, status);
    return std::make_unique<GpuMemory>(&api_, address, bytes);
  }

  void Write(Memory& to, size_t offset, std::string_view bytes) override {
    CheckRange(to, offset, bytes.size());
    api_.Call(api_.write, GpuMemory::Address(to) + offset, bytes.data(), bytes.size(),
              stream_.handle());
    Synchronize();
  }

  std::string Read(const Memory& from, size_t offset, size_t bytes) override {
    CheckRange(from, offset, bytes);
    std::string result(bytes, '\0');
    api_.Call(api_.read, result.data(), GpuMemory::Address(from) + offset, bytes, stream_.handle());
    Synchronize();
    return result;
  }

  void Copy(Memory& to, const Memory& from) override {
    CheckRange(to, 0, from.size());
    api_.Call(api_.copy, GpuMemory::Address(to), GpuMemory::Address(from), from.size(),
              stream_.handle());
  }

  std::unique_ptr<LoadedModule> Load(const v1::Binary& binary) override {
    return std::make_unique<GpuModule>(stream_, binary);
  }

  void Launch(Kernel& kernel, const LaunchShape& shape,
              std::span<const KernelArgument> arguments) override {
    pointers_.clear();
    for (const KernelArgument& argument : arguments) {
      const void* value = nullptr;
      if (const auto* memory = std::get_if<const Memory*>(&argument)) {
        value = &GpuMemory::Address(**memory);
      } else {
        value = std::get<std::string>(argument).data();
      }
      pointers_.push_back(const_cast<void*>(value));
    }
    static_cast<GpuKernel&>(kernel).Launch(shape, overlaps_ && shape.overlaps, pointers_);
  }

  void Synchronize() override { stream_.Synchronize(); }

  std::function<void()> Record(std::function<void()> launches) override {
    if (!uses_graphs_ || stream_.capturing()) return launches;
    const std::shared_ptr<void> graph = stream_.Capture(launches);
    return [this, graph, launches = std::move(launches)] {
      // A graph cannot be launched into another's capture.
      if (stream_.capturing()) return launches();
      api_.Call(api_.graph_launch, graph.get(), stream_.handle());
    };
  }

  void Time(const std::function<void()>& launches) override {
    if (timed_ == intervals_.size()) intervals_.push_back({CreateEvent(), CreateEvent()});
    api_.Call(api_.event_record, intervals_[timed_].start.get(), stream_.handle());
    launches();
    api_.Call(api_.event_record, intervals_[timed_].stop.get(), stream_.handle());
    ++timed_;
  }

  std::vector<double> TakeTimes() override {
    std::vector<double> times(std::exchange(timed_, 0));
    Synchronize();
    for (size_t i = 0; i < times.size(); ++i) {
      float milliseconds = 0;
      api_.Call(api_.event_elapsed, &milliseconds, intervals_[i].start.get(),
                intervals_[i].stop.get());
      times[i] = 1000.0 * milliseconds;
    }
    return times;
  }

 private:
  struct Interval {
    GpuHandle start;
    GpuHandle stop;
  };

  GpuHandle CreateEvent() {
    void* event = nullptr;
    int status = api_.event_create(&event, event_flags_);
    // Before ROCm 5.6 every event flushes the caches, and the flag against that is refused.
    if (status == gpu::kInvalidValue) {
      event_flags_ = 0;
      status = api_.event_create(&event, event_flags_);
    }
    api_.Check(api_.event_create.symbol, status);
    return {event, api_.event_destroy.address};
  }

  const GpuApi api_;
  const GpuContext context_;
  const v1::DeviceInfo info_;
  GpuStream stream_;
  const bool overlaps_;
  const bool uses_graphs_;
  unsigned event_flags_;
  // Events are reused. The first `timed_` are in the stream.
  std::vector<Interval> intervals_;
  size_t timed_ = 0;
  // Reused, to keep allocation out of a launch.
  std::vector<void*> pointers_;
  std::shared_ptr<void> library_state_;
};

}  // namespace

std::unique_ptr<Device> OpenGpuDevice(v1::Backend backend, std::optional<int> index,
                                      bool as_guest) {
  return std::make_unique<GpuDevice>(backend, index, as_guest);
}

}  // namespace tuner
