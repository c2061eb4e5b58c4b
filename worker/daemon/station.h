#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "common/base/stopwatch.h"
#include "tuner/v1/status.pb.h"
#include "worker/daemon/compilers.h"

namespace tuner {

v1::LeaseResult Decline(const std::string& reason);

// One device and its runner child. It replaces the runner after any fault, proves with a known-good
// kernel that the device still works, and only then blames a program. Thread-safe.
class Station {
 public:
  // `changed` is called when the device breaks or recovers.
  Station(v1::DeviceInfo device, const fs::path& lock_directory, Scratch& scratch,
          Compilers& compilers, std::function<void()> changed);

  const v1::DeviceInfo& device() const { return device_; }
  v1::WorkerStatus::Device status() const;

  // Starts a runner in the background if there is none, so that it is ready when a compile is.
  void Warm();
  // Waits its turn, and declines if `revoked` is set by then.
  v1::LeaseResult Run(const v1::ChildRequest& request, const std::atomic<bool>& revoked);
  // Now and then tries a broken device again: a reset may have cured it.
  void Tick();

 private:
  // These run on the station's own thread.
  v1::LeaseResult RunHere(const v1::ChildRequest& request);
  // Why there is no runner, or nothing if one is ready.
  std::optional<std::string> EnsureRunner();
  std::optional<std::string> StartRunner(int attempts);
  Answer TryRunner();
  void SetBroken(const std::string& reason);

  const v1::DeviceInfo device_;
  v1::ChildRequest open_;
  Scratch& scratch_;
  Compilers& compilers_;
  const std::function<void()> changed_;

  // For the station's thread alone.
  std::shared_ptr<const Compiled> harness_;
  std::unique_ptr<Child> runner_;
  double probe_seconds_ = 0;

  // Guards the two below.
  mutable std::mutex mutex_;
  std::string broken_;
  Stopwatch since_last_try_;

  std::atomic<bool> warmed_ = false;
  ThreadPool thread_{1};
};

}  // namespace tuner
