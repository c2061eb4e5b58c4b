#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "common/device/device.h"

namespace tuner {

// A Program loaded on a device and bound to its buffers. It neither owns nor fills them.
class Executor {
 public:
  using FindBuffer = std::function<const Memory&(const std::string& name)>;

  // `binaries` are the program's modules, compiled. Throws DeviceError, before anything has run, if
  // a launch cannot fit the device or does not match its kernel's signature.
  Executor(Device& device, const v1::Program& program, std::span<const v1::Binary> binaries,
           const FindBuffer& find_buffer);

  // These queue the launches and return.
  void Setup() { Queue(setup_); }
  void Run() { Queue(steps_); }

 private:
  struct BoundLaunch {
    Kernel* kernel;
    LaunchShape shape;
    std::vector<KernelArgument> arguments;
  };

  BoundLaunch Bind(const v1::Launch& launch, const FindBuffer& find_buffer);
  void Queue(const std::vector<BoundLaunch>& launches);

  Device& device_;
  std::vector<std::unique_ptr<LoadedModule>> modules_;
  std::vector<BoundLaunch> setup_;
  std::vector<BoundLaunch> steps_;
};

}  // namespace tuner
