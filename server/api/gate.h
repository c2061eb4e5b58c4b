#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <set>

#include "server/api/access.h"

namespace grpc {
class ServerBuilder;
class ServerContextBase;
}  // namespace grpc

namespace tuner {

// Puts gRPC's TCP listeners behind TLS and Access. A call is decided on its headers, before any
// service sees it, and again for as long as it stays open. It must outlive the server. Thread-safe.
class Gate {
 public:
  explicit Gate(ClusterDirectory cluster) : access_(std::move(cluster)) {}

  Access& access() { return access_; }

  // The only way to listen on TCP. `port` is set once the server has started.
  void Listen(grpc::ServerBuilder& builder, const std::string& address, int* port);

  // Ends each open call that would now be refused.
  void Review();

  // Who made this call. Nothing on a Unix socket, whose owner has every right.
  std::optional<Member> Caller(const grpc::ServerContextBase& context) const;

 private:
  class OpenCall;
  class Tracker;

  Access access_;

  // Guards `open_calls_`, and keeps each of them alive.
  std::mutex mutex_;
  std::set<OpenCall*> open_calls_;
};

}  // namespace tuner
