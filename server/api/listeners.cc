#include "server/api/listeners.h"

#include <fmt/format.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "common/base/hash.h"
#include "common/rpc/channel.h"

namespace tuner {
namespace {

bool IsListening(const fs::path& socket_path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  socket_path.native().copy(address.sun_path, sizeof address.sun_path - 1);
  const Descriptor probe(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  return connect(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

// gRPC takes over a live socket without complaint, so this comes before binding.
Descriptor ClaimSocket(const fs::path& path) {
  CheckParent(path);
  if (fs::exists(path) && !fs::is_socket(path)) {
    throw InputError("{} exists and is not a socket", path.string());
  }
  std::optional<Descriptor> lock = TryLock(fs::path(path).concat(".lock"));
  if (!lock || IsListening(path)) throw Error("another server is listening on {}", path.string());
  return std::move(*lock);
}

void TuneForTcp(grpc::ServerBuilder& builder) {
  // Otherwise two servers share a port, each with some of the workers.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kPingIntervalMs);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kPingTimeoutMs);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // By default it hangs up on a client that pings more often than every five minutes.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
  builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, 20'000);
}

}  // namespace

void CheckParent(const fs::path& path) {
  if (!fs::is_directory(fs::absolute(path).parent_path())) {
    throw InputError("the directory for {} does not exist", path.string());
  }
}

Listeners::Listeners(const ServerOptions& options) {
  for (const std::string& address : options.listen) {
    if (IsUnixAddress(address)) {
      sockets_.push_back(SocketPath(address));
    } else {
      ports_.push_back(TcpAddress::Parse(address));
    }
  }
  if (!options.cluster.empty()) {
    gate_.emplace(ClusterDirectory{options.cluster});
  } else if (!ports_.empty() || !options.metrics_listen.empty()) {
    throw InputError(
        "TCP needs TLS and credentials, since a kernel is code that the workers run: make them "
        "with \"tunectl cluster init DIR --address HOST:PORT\", and give --cluster DIR");
  }
  socket_is_default_ = sockets_.empty();
  if (socket_is_default_) {
    sockets_ = {SocketPath(fmt::format("unix:{}/{:.16}.sock", UserRuntimeDirectory().string(),
                                       Hash(DatabaseLockPath(options.database).string())))};
  }
}

void Listeners::Claim() {
  // The database's lock also covers a socket that is named after it.
  if (socket_is_default_) return;
  for (const fs::path& socket : sockets_) socket_locks_.push_back(ClaimSocket(socket));
}

std::unique_ptr<grpc::Server> Listeners::Start(grpc::ServerBuilder& builder) {
  for (const fs::path& socket : sockets_) {
    builder.AddListeningPort("unix:" + socket.string(), grpc::InsecureServerCredentials());
  }
  std::vector<int> bound(ports_.size());
  for (size_t i = 0; i < ports_.size(); ++i) {
    gate_->Listen(builder, ports_[i].ToString(), &bound[i]);
  }
  // Pings would also drop a local tunectl that is merely stopped, and its server with it.
  if (!ports_.empty()) TuneForTcp(builder);

  std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (!server) throw Error("cannot listen on {}; the log says why", Describe());
  for (const fs::path& socket : sockets_) {
    fs::permissions(socket, fs::perms::owner_read | fs::perms::owner_write);
  }
  for (size_t i = 0; i < ports_.size(); ++i) ports_[i].port = bound[i];
  return server;
}

std::string Listeners::Describe() const {
  std::vector<std::string> addresses;
  addresses.reserve(ports_.size() + sockets_.size());
  for (const TcpAddress& port : ports_) addresses.push_back(port.ToString());
  for (const fs::path& socket : sockets_) addresses.push_back("unix:" + socket.string());
  return fmt::format("{}", fmt::join(addresses, " and "));
}

}  // namespace tuner
