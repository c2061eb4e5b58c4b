#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/rpc/address.h"
#include "server/api/gate.h"
#include "server/api/server.h"

namespace grpc {
class Server;
}

namespace tuner {

// Throws InputError unless the directory that is to hold `path` exists.
void CheckParent(const fs::path& path);

// Where the gRPC server listens: on Unix sockets for their owner, and on TCP behind a Gate. It must
// outlive the server.
class Listeners {
 public:
  // Binds nothing. Throws InputError for a bad address, and for TCP without a cluster.
  explicit Listeners(const ServerOptions& options);

  // Takes the Unix sockets, or throws if another server has one. Call it with the database's lock.
  void Claim();
  std::unique_ptr<grpc::Server> Start(grpc::ServerBuilder& builder);

  // The first Unix socket. There is always one, so that the owner needs no credential.
  std::string local_address() const { return "unix:" + sockets_.front().string(); }
  // Every address, with the port that Start chose for a 0.
  std::string Describe() const;
  // Null without a cluster.
  Gate* gate() { return gate_ ? &*gate_ : nullptr; }

 private:
  std::vector<fs::path> sockets_;
  bool socket_is_default_ = false;
  std::vector<Descriptor> socket_locks_;
  std::vector<TcpAddress> ports_;
  std::optional<Gate> gate_;
};

}  // namespace tuner
