#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "worker/daemon/connection.h"
#include "worker/daemon/station.h"

namespace tuner {

struct WorkerOptions {
  Endpoint server;
  std::vector<std::string> devices;
  std::string name;
  int compilers = 1;
  double compile_timeout_seconds = 120;
  fs::path lock_directory = "/dev/shm";
  bool take_busy_gpus = false;
  SandboxOptions sandbox;
};

// The daemon: it takes leases from one server and performs each on a thread of its own. It is never
// destroyed; the process exits, and the children die with it. Thread-safe.
class Worker {
 public:
  // Throws InputError if a named device is missing.
  explicit Worker(const WorkerOptions& options);

  // Returns only by throwing, when the server refuses this worker.
  [[noreturn]] void Serve();

  // Asks for no more leases.
  void Drain();
  bool drained() const;
  [[noreturn]] void Exit(int status);

 private:
  v1::Presence Presence();
  void Accept(const v1::Lease& lease);
  void Revoke(uint64_t lease);
  v1::LeaseResult Attempt(const v1::Lease& lease, const std::atomic<bool>& revoked);

  Uplink connection_;
  Scratch scratch_;
  const v1::WorkerStatus host_;
  const uint32_t capacity_;
  Compilers compilers_;
  Floor floor_;
  std::map<std::string, Station> stations_;
  std::atomic<bool> draining_ = false;

  // Guards `revoked_`, which has an entry for each lease under way.
  mutable std::mutex mutex_;
  std::map<uint64_t, std::atomic<bool>> revoked_;

  ThreadPool threads_;
};

}  // namespace tuner
