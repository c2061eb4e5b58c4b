#pragma once

#include <functional>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "common/device/device.h"
#include "common/library/library.h"

namespace tuner {

// A Program loaded on a device and bound to its buffers. It neither owns nor fills them.
class Executor {
 public:
  using Modules = std::vector<std::shared_ptr<LoadedModule>>;

  // `binaries` are the program's modules, compiled. Before anything has run, throws DeviceError if
  // a launch cannot fit the device or does not match its kernel's signature, and Unsupported for a
  // call that a library cannot make.
  Executor(Device& device, const v1::Program& program, std::span<const v1::Binary> binaries,
           const FindBuffer& find_buffer);
  // With modules that are already loaded, as when a program is bound again to other buffers.
  Executor(Device& device, const v1::Program& program, Modules modules,
           const FindBuffer& find_buffer);

  const Modules& modules() const { return modules_; }
  // That of the first timed step that calls a library, or null.
  LibraryStep* library_step() const { return library_step_; }

  // The names of the buffers that the set-up steps use, and that a timed step does.
  const std::set<std::string>& setup_buffers() const { return setup_buffers_; }
  const std::set<std::string>& step_buffers(size_t index) const { return step_buffers_.at(index); }

  // Queues the set-up steps. It waits for them only if a timed step could start before they end.
  void Setup();
  // These queue the timed steps, or one of them, and return.
  void Run();
  void RunStep(size_t index) { steps_.at(index)(); }
  size_t step_count() const { return steps_.size(); }

 private:
  using BoundStep = std::function<void()>;

  BoundStep Bind(const v1::Step& step, bool is_timed, const FindBuffer& find_buffer);
  BoundStep BindLaunch(const v1::Launch& launch, bool is_timed, const FindBuffer& find_buffer);
  BoundStep BindSymbol(const v1::SetSymbol& symbol, const FindBuffer& find_buffer);

  Device& device_;
  Modules modules_;
  LibraryStep* library_step_ = nullptr;
  bool overlaps_ = false;
  std::vector<BoundStep> setup_;
  std::vector<BoundStep> steps_;
  std::set<std::string> setup_buffers_;
  std::vector<std::set<std::string>> step_buffers_;
};

}  // namespace tuner
