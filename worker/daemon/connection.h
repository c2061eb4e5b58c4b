#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "common/rpc/endpoint.h"
#include "tuner/v1/worker_service.pb.h"

namespace grpc {
class Channel;
}

namespace tuner {

// A worker's stream to the server. It reconnects by itself, and sends each result until the server
// has acknowledged it. Thread-safe.
class Uplink {
 public:
  struct Handlers {
    // Asked about once a second.
    std::function<v1::Presence()> presence;
    std::function<void(const v1::Lease&)> lease;
    std::function<void(uint64_t)> revoke;
  };

  explicit Uplink(const Endpoint& server);

  // Returns only by throwing, when the server refuses this worker.
  [[noreturn]] void Serve(const Handlers& handlers);

  void Deliver(v1::LeaseResult result);
  // Tells the server that a lease is about to reach its device, and waits briefly until that is
  // sent: the host may not survive it.
  void Start(uint64_t lease);
  // Sends a Presence now.
  void Announce();
  // Whether any result awaits a server that is there to take it.
  bool delivering() const;

  std::string Download(const std::string& hash) const;

 private:
  void AwaitServer();
  void ServeOneStream(const Handlers& handlers);
  std::optional<v1::WorkerMessage> NextMessage(const Handlers& handlers);

  const std::string address_;
  const std::shared_ptr<grpc::Channel> channel_;

  // Guards all below.
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::map<uint64_t, v1::LeaseResult> unacknowledged_;
  std::deque<uint64_t> unsent_;
  std::deque<uint64_t> starting_;
  // Whether the first of those is being written.
  bool sending_start_ = false;
  std::chrono::steady_clock::time_point presence_due_;
  bool connected_ = false;
};

}  // namespace tuner
