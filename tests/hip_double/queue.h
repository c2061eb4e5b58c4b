#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "tests/hip_double/grid.h"
#include "tests/hip_double/settings.h"

namespace hip_double {

using Commands = std::vector<std::function<void()>>;

// The one queue behind all of a process's streams, for one thread. Nothing runs until a call waits
// for it, so a launch succeeds and its fault comes later, as on a GPU.
class Queue {
 public:
  static Queue& Get();

  // Both return the sticky error, once there is one.
  hipError_t Push(std::function<void()> command);
  hipError_t Drain();
  hipError_t error() const { return error_; }

  // For commands. The device's clock counts processor time, so other processes do not move it.
  void Run(const Dispatch& dispatch);
  void Copy(void* to, const void* from, size_t bytes);
  // Work that stands for a library's kernels, which takes `microseconds` or has that ending.
  void RunOnHost(const std::function<void()>& work, double microseconds, int ending);
  double microseconds() const { return microseconds_; }

  int gpu = 0;
  // Takes the commands during a capture.
  std::optional<Commands> capture;

 private:
  void Spend(double microseconds);
  [[noreturn]] void Fail(int ending, const void* address);

  Commands pending_;
  hipError_t error_ = hipSuccess;
  double microseconds_ = 0;
};

}  // namespace hip_double
