#pragma once

#include <cstddef>
#include <functional>
#include <memory>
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
};

// A buffer, or the bytes of a value.
using KernelArgument = std::variant<const Memory*, std::string>;

struct LaunchShape {
  // In blocks.
  v1::Extent grid;
  v1::Extent block;
  uint32_t shared_bytes = 0;
};

// One device and one in-order queue on it, for one thread. Calls throw DeviceError. A kernel's
// fault may be reported by any later call, or may end the process.
class Device {
 public:
  virtual ~Device() = default;

  virtual const v1::DeviceInfo& info() const = 0;

  virtual std::unique_ptr<Memory> Allocate(size_t bytes) = 0;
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

std::unique_ptr<Device> OpenDevice(v1::Backend backend, int index);

}  // namespace tuner
