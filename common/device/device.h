#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "common/base/error.h"
#include "tuner/v1/device.pb.h"
#include "tuner/v1/program.pb.h"

namespace tuner {

// A failed call into a GPU runtime. The text has the call and the runtime's own name for the error.
class DeviceError : public Error {
 public:
  enum class Kind {
    // An allocation failed. Nothing ran, and the device is still usable.
    kOutOfMemory,
    // A launch or a load was refused for its threads, registers or shared memory. Nothing ran.
    kRefused,
    // The code is not for this device, lacks the kernel, or takes other arguments. Nothing ran.
    kBadCode,
    // A kernel used a bad address. After this and those below, the process must not use the device.
    kMemoryFault,
    // The device itself failed, as with an ECC error.
    kHardware,
    kOther,
  };

  DeviceError(Kind kind, std::string_view text) : Error("{}", text), kind_(kind) {}
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

// Device memory, aligned to at least 256 bytes and freed on destruction. Like every object that a
// Device makes, it must not outlive the Device, and its destructor never throws.
class Memory {
 public:
  virtual ~Memory() = default;
  virtual size_t size() const = 0;
  // The device's pointer to it. Null on OpenCL, which has none.
  virtual void* address() const = 0;
  // A view that must not outlive this. `offset` is a multiple of 4096, and `size` is not 0.
  virtual std::unique_ptr<Memory> Slice(size_t offset, size_t size) = 0;
};

class Kernel {
 public:
  virtual ~Kernel() = default;
  // What the compiler said of it, completed by what the runtime knows.
  virtual const v1::CompiledKernel& info() const = 0;
};

// A loaded Binary, unloaded on destruction.
class LoadedModule {
 public:
  virtual ~LoadedModule() = default;
  virtual Kernel& kernel(int index) = 0;
  // A view of a `__constant__` or `__device__` variable. Throws kBadCode if there is none.
  virtual std::unique_ptr<Memory> Variable(const std::string& symbol) = 0;
};

// A buffer, or the bytes of a value.
using KernelArgument = std::variant<const Memory*, std::string>;

struct LaunchShape {
  // In blocks.
  v1::Extent grid;
  v1::Extent block;
  uint32_t shared_bytes = 0;
  // As in v1::Launch. A device that cannot overlap launches ignores it.
  bool overlaps = false;
};

// One device and one in-order queue on it, for one thread. Calls throw DeviceError. A kernel's
// fault may be reported by any later call, or may end the process.
class Device {
 public:
  virtual ~Device() = default;

  virtual const v1::DeviceInfo& info() const = 0;

  // The hipStream_t, CUstream or cl_command_queue that work goes to now. Enter and Record change it
  // for a while, so ask at each use.
  virtual void* stream() const = 0;
  // Until the result is destroyed, the device is the calling thread's current one, and work goes to
  // `stream` if one is given: null is the runtime's default stream. Then all is as it was. The
  // result may outlive the Device if it was given no stream. On OpenCL a stream is an in-order
  // queue of the device's context, and null is its own.
  [[nodiscard]] virtual std::shared_ptr<void> Enter(std::optional<void*> stream) = 0;

  // For the vendor's libraries' handles. It is destroyed first, while the device still works.
  virtual std::shared_ptr<void>& library_state() = 0;

  virtual std::unique_ptr<Memory> Allocate(size_t bytes) = 0;
  // A view of the caller's own device memory, however it is aligned: a pointer, or a cl_mem.
  virtual std::unique_ptr<Memory> Wrap(void* address, size_t bytes) = 0;
  // These two wait for the queue.
  virtual void Write(Memory& to, size_t offset, std::string_view bytes) = 0;
  virtual std::string Read(const Memory& from, size_t offset, size_t bytes) = 0;
  // Queues a copy of all of `from` to the start of `to`.
  virtual void Copy(Memory& to, const Memory& from) = 0;

  virtual std::unique_ptr<LoadedModule> Load(const v1::Binary& binary) = 0;
  // Queues a launch. Only the runtime checks it here: see FitError in limits.h.
  virtual void Launch(Kernel& kernel, const LaunchShape& shape,
                      std::span<const KernelArgument> arguments) = 0;
  virtual void Synchronize() = 0;

  // Returns a function that queues the launches that `launches` makes: as one graph where the
  // runtime's graphs can be trusted, and by calling it again elsewhere. Recording runs nothing.
  virtual std::function<void()> Record(std::function<void()> launches) = 0;

  // Queues `launches` between two device events.
  virtual void Time(const std::function<void()>& launches) = 0;
  // Waits for the queue, and returns the microseconds of each Time since the last call.
  virtual std::vector<double> TakeTimes() = 0;
};

// Loads the back end's runtime. Throws an Error that names each library tried, and the remedy, if
// it is not installed. A runtime that finds no device gives an empty list.
std::vector<v1::DeviceInfo> ListDevices(v1::Backend backend);

// Makes it the calling thread's current device.
std::unique_ptr<Device> OpenDevice(v1::Backend backend, int index);

// Opens a device inside another's program, and leaves the thread's current device and context
// alone. It shares the current context if that is on the device, and otherwise the device's primary
// one. With no index it takes the current device. Use and destroy it, and all that it makes, within
// Enter.
std::unique_ptr<Device> JoinDevice(v1::Backend backend, std::optional<int> index);

// Opens the device of a caller's cl_command_queue, in its context.
std::unique_ptr<Device> JoinOpenClQueue(void* queue);

}  // namespace tuner
