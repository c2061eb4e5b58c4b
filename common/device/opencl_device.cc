#include <algorithm>
#include <chrono>
#include <map>
#include <thread>
#include <utility>

#include "common/base/hash.h"
#include "common/device/backends.h"
#include "common/device/opencl_kernel.h"

namespace tuner {
namespace {

using SharedProgram = std::shared_ptr<std::remove_pointer_t<cl_program>>;

class OpenClModule final : public LoadedModule {
 public:
  OpenClModule(const OpenClApi& api, cl_device_id device, cl_command_queue queue,
               SharedProgram program, const v1::Binary& binary)
      : api_(api), queue_(queue), program_(std::move(program)) {
    for (const v1::CompiledKernel& kernel : binary.kernels()) {
      kernels_.emplace_back(api, device, program_.get(), kernel.symbol());
    }
  }
  // Queued launches hold the program.
  ~OpenClModule() override { api_.clFinish(queue_); }

  Kernel& kernel(int index) override { return kernels_.at(index); }
  std::unique_ptr<Memory> Variable(const std::string& symbol) override {
    throw DeviceError(
        DeviceError::Kind::kBadCode,
        fmt::format("OpenCL cannot set the variable {}; pass it as a buffer", symbol));
  }

 private:
  const OpenClApi& api_;
  cl_command_queue queue_;
  SharedProgram program_;
  std::vector<OpenClKernel> kernels_;
};

cl_device_id FindDevice(const OpenClApi& api, int index) {
  const std::vector<cl_device_id> devices = api.Devices();
  CheckDeviceIndex(v1::BACKEND_OPENCL, index, devices.size());
  return devices[index];
}

int IndexOf(const OpenClApi& api, cl_device_id device) {
  const std::vector<cl_device_id> devices = api.Devices();
  return static_cast<int>(std::ranges::find(devices, device) - devices.begin());
}

ClHandle<cl_context> ShareContext(const OpenClApi& api, cl_command_queue queue) {
  auto* context = QueryCl<cl_context>(api.clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT);
  CheckCl("clRetainContext", api.clRetainContext(context));
  return {context, api.clReleaseContext};
}

const OpenClMemory& Own(const Memory& memory) { return static_cast<const OpenClMemory&>(memory); }

class OpenClDevice final : public Device {
 public:
  explicit OpenClDevice(int index)
      : device_(FindDevice(api_, index)),
        info_(api_.Describe(device_, index)),
        context_(api_.CreateContext(device_)) {}

  explicit OpenClDevice(cl_command_queue theirs)
      : device_(QueryCl<cl_device_id>(api_.clGetCommandQueueInfo, theirs, CL_QUEUE_DEVICE)),
        info_(api_.Describe(device_, IndexOf(api_, device_))),
        context_(ShareContext(api_, theirs)) {}

  const v1::DeviceInfo& info() const override { return info_; }

  void* stream() const override { return queue_; }

  std::shared_ptr<void> Enter(std::optional<void*> stream) override {
    if (stream.value_or(nullptr) == nullptr) return nullptr;
    auto* before = std::exchange(queue_, static_cast<cl_command_queue>(*stream));
    return {nullptr, [this, before](void*) { queue_ = before; }};
  }

  std::shared_ptr<void>& library_state() override { return library_state_; }

  std::unique_ptr<Memory> Wrap(void* address, size_t bytes) override {
    return std::make_unique<OpenClMemory>(api_, static_cast<cl_mem>(address), bytes);
  }

  std::unique_ptr<Memory> Allocate(size_t bytes) override {
    return std::make_unique<OpenClMemory>(api_, context_.get(), bytes);
  }

  void Write(Memory& to, size_t offset, std::string_view bytes) override {
    CheckRange(to, offset, bytes.size());
    if (!bytes.empty()) {
      CheckCl("clEnqueueWriteBuffer",
              api_.clEnqueueWriteBuffer(queue_, Own(to).whole(), CL_TRUE, Own(to).offset() + offset,
                                        bytes.size(), bytes.data(), 0, nullptr, nullptr));
    }
    Synchronize();
  }

  std::string Read(const Memory& from, size_t offset, size_t bytes) override {
    CheckRange(from, offset, bytes);
    std::string result(bytes, '\0');
    if (bytes != 0) {
      CheckCl("clEnqueueReadBuffer", api_.clEnqueueReadBuffer(queue_, Own(from).whole(), CL_TRUE,
                                                              Own(from).offset() + offset, bytes,
                                                              result.data(), 0, nullptr, nullptr));
    }
    Synchronize();
    return result;
  }

  void Copy(Memory& to, const Memory& from) override {
    CheckRange(to, 0, from.size());
    if (from.size() == 0) return;
    Enqueue([&](cl_event* event) {
      CheckCl(
          "clEnqueueCopyBuffer",
          api_.clEnqueueCopyBuffer(queue_, Own(from).whole(), Own(to).whole(), Own(from).offset(),
                                   Own(to).offset(), from.size(), 0, nullptr, event));
    });
  }

  std::unique_ptr<LoadedModule> Load(const v1::Binary& binary) override {
    std::erase_if(programs_, [](const auto& entry) { return entry.second.expired(); });
    auto& loaded = programs_[Hash(binary.code())];
    SharedProgram program = loaded.lock();
    if (!program) loaded = program = LoadProgram(binary.code());
    return std::make_unique<OpenClModule>(api_, device_, own_queue_.get(), program, binary);
  }

  void Launch(Kernel& kernel, const LaunchShape& shape,
              std::span<const KernelArgument> arguments) override {
    Enqueue([&](cl_event* event) {
      static_cast<OpenClKernel&>(kernel).Launch(queue_, shape, arguments, event);
    });
  }

  void Synchronize() override { CheckCl("clFinish", api_.clFinish(queue_)); }

  std::function<void()> Record(std::function<void()> launches) override { return launches; }

  void Time(const std::function<void()>& launches) override {
    Interval interval;
    timing_ = &interval;
    try {
      launches();
    } catch (...) {
      timing_ = nullptr;
      throw;
    }
    timing_ = nullptr;
    intervals_.push_back(std::move(interval));
  }

  std::vector<double> TakeTimes() override {
    const std::vector<Interval> intervals = std::exchange(intervals_, {});
    Synchronize();
    std::vector<double> times;
    times.reserve(intervals.size());
    for (const Interval& interval : intervals) times.push_back(Microseconds(interval));
    return times;
  }

 private:
  // The events of the first and the last command of one Time.
  struct Interval {
    std::shared_ptr<std::remove_pointer_t<cl_event>> first, last;
  };

  ClHandle<cl_command_queue> CreateQueue() const {
    cl_int status = CL_SUCCESS;
    ClHandle<cl_command_queue> queue(
        api_.clCreateCommandQueue(context_.get(), device_, CL_QUEUE_PROFILING_ENABLE, &status),
        api_.clReleaseCommandQueue);
    CheckCl("clCreateCommandQueue", status);
    return queue;
  }

  template <typename Command>
  void Enqueue(const Command& command) {
    if (timing_ == nullptr) return command(nullptr);
    cl_event event = nullptr;
    command(&event);
    timing_->last.reset(event, api_.clReleaseEvent);
    if (!timing_->first) timing_->first = timing_->last;
  }

  double Microseconds(const Interval& interval) const {
    if (!interval.first) return 0;
    const auto query = api_.clGetEventProfilingInfo;
    const auto start = QueryCl<cl_ulong>(query, interval.first.get(), CL_PROFILING_COMMAND_START);
    const auto end = QueryCl<cl_ulong>(query, interval.last.get(), CL_PROFILING_COMMAND_END);
    return static_cast<double>(end - start) / 1000;
  }

  SharedProgram LoadProgram(const std::string& code) {
    const size_t size = code.size();
    const auto* bytes = reinterpret_cast<const unsigned char*>(code.data());
    cl_int status = CL_SUCCESS;
    cl_program created = api_.clCreateProgramWithBinary(context_.get(), 1, &device_, &size, &bytes,
                                                        nullptr, &status);
    CheckCl("clCreateProgramWithBinary", status);
    SharedProgram program(created, [this](cl_program unused) { Release(unused); });
    CheckCl("clBuildProgram",
            api_.clBuildProgram(program.get(), 1, &device_, nullptr, nullptr, nullptr));
    return program;
  }

  // PoCL's threads let go of a kernel a moment after clFinish returns. If theirs were the last
  // reference, they would remove the program's files while the next Load unpacks the same ones.
  void Release(cl_program program) const {
    constexpr int kMostWaits = 1000;
    for (int i = 0; info_.profile().is_cpu() && i < kMostWaits; ++i) {
      cl_uint references = 0;
      api_.clGetProgramInfo(program, CL_PROGRAM_REFERENCE_COUNT, sizeof(references), &references,
                            nullptr);
      if (references <= 1) break;
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
    api_.clReleaseProgram(program);
  }

  const OpenClApi api_;
  cl_device_id device_;
  const v1::DeviceInfo info_;
  const ClHandle<cl_context> context_;
  const ClHandle<cl_command_queue> own_queue_ = CreateQueue();
  cl_command_queue queue_ = own_queue_.get();
  // By the hash of their code. PoCL unpacks equal binaries into one directory, which releasing
  // either would remove.
  std::map<std::string, SharedProgram::weak_type> programs_;
  std::vector<Interval> intervals_;
  Interval* timing_ = nullptr;
  std::shared_ptr<void> library_state_;
};

}  // namespace

std::unique_ptr<Device> JoinOpenClQueue(void* queue) {
  return std::make_unique<OpenClDevice>(static_cast<cl_command_queue>(queue));
}

std::unique_ptr<Device> OpenOpenClDevice(int index) {
  return std::make_unique<OpenClDevice>(index);
}

}  // namespace tuner
