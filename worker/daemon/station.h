#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <string>

#include "tuner/v1/status.pb.h"
#include "worker/daemon/command_output.h"
#include "worker/daemon/floor.h"
#include "worker/daemon/pace.h"
#include "worker/daemon/runner_child.h"

namespace tuner {

v1::LeaseResult Decline(const std::string& reason);

// One device and its queue of leases. It lets a result through only if the device was sound: it
// blames a program for a fault once a known-good kernel has run, and keeps a time only if a known
// kernel took its usual time. Thread-safe.
class Station {
 public:
  struct Host {
    fs::path lock_directory;
    bool take_busy_gpus;
    Scratch& scratch;
    Compilers& compilers;
    Floor& floor;
    // Called when the device's status changes, and before a lease reaches it.
    std::function<void()> changed;
    std::function<void(uint64_t lease)> starting;
  };

  Station(v1::DeviceInfo device, Host host);

  const v1::DeviceInfo& device() const { return device_; }
  v1::WorkerStatus::Device status() const;

  // The outputs of commands' default configurations on this device.
  Cache<CommandReference>& references() { return references_; }

  // Gets ready in the background, the first time, so as to be ready when a compile is.
  void Warm();
  // Waits its turn, and declines if `revoked` is set by then, or while it runs on.
  v1::LeaseResult Run(const v1::ChildRequest& request, const std::atomic<bool>& revoked);
  // The same for work that runs a job's own programs, which gets the device to itself. Its answer
  // has a result, or else is that of the program that died, with the culprit in its phase.
  v1::LeaseResult Lend(const v1::Lease& lease, const std::atomic<bool>& revoked,
                       const std::function<Answer()>& work);
  // Now and then looks again at a device that is broken or occupied.
  void Tick();

 private:
  // Why the device cannot take a lease now, if it cannot.
  using Obstacle = std::optional<std::string>;

  v1::LeaseResult AwaitTurn(const v1::Lease& lease, const std::atomic<bool>& revoked,
                            const std::function<Answer()>& attempt_once);

  // These run on the station's own thread.
  v1::LeaseResult RunHere(const v1::Lease& lease, const std::atomic<bool>& revoked,
                          const std::function<Answer()>& attempt_once);
  Answer Vacate(const std::atomic<bool>& revoked, const std::function<Answer()>& work);
  // Nothing if the lease deserves another attempt.
  std::optional<v1::LeaseResult> Judge(const Answer& answer, bool is_retry);
  Obstacle GetReady(bool probe_afresh);
  Obstacle Restart(int attempts);
  Obstacle AwaitUsualPace();
  void LookForOccupant();
  void Report(const std::string& broken, const std::string& occupied);

  const v1::DeviceInfo device_;
  const Host host_;

  // For the station's thread alone.
  RunnerChild runner_;
  Pace pace_;
  // Since our own kernels last ran, if any have.
  std::optional<Stopwatch> idle_;

  // Guards the two below.
  mutable std::mutex mutex_;
  v1::WorkerStatus::Device status_;
  Stopwatch since_last_look_;

  Cache<CommandReference> references_{256, size_t{1} << 30};
  std::atomic<bool> warmed_ = false;
  ThreadPool thread_{1};
};

}  // namespace tuner
