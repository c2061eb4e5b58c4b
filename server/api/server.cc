#include "server/api/server.h"

#include <grpcpp/impl/service_type.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/base/hash.h"
#include "common/rpc/channel.h"
#include "common/rpc/daemon.h"
#include "server/api/services.h"

namespace tuner {
namespace {

bool IsListening(const fs::path& socket_path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  socket_path.native().copy(address.sun_path, sizeof address.sun_path - 1);
  const Descriptor probe(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  return connect(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

void CheckParent(const fs::path& path) {
  if (!fs::is_directory(fs::absolute(path).parent_path())) {
    throw InputError("the directory for {} does not exist", path.string());
  }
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

void Publish(const Descriptor& lock, const std::string& address) {
  if (ftruncate(lock.get(), 0) != 0 || pwrite(lock.get(), address.data(), address.size(), 0) < 0) {
    ThrowErrno("cannot write the database's lock file");
  }
}

}  // namespace

bool Serve(const ServerOptions& options) {
  // The socket, the database and the blobs are for their owner alone, from their first moment.
  umask(077);
  const fs::path lock_path = DatabaseLockPath(options.database);
  const fs::path socket_path = SocketPath(
      !options.listen.empty() ? options.listen
                              : fmt::format("unix:{}/{:.16}.sock", UserRuntimeDirectory().string(),
                                            Hash(lock_path.string())));
  const std::string address = "unix:" + socket_path.string();

  CheckParent(options.database);
  if (fs::is_directory(options.database)) {
    throw InputError("{} is a directory, not a database", options.database.string());
  }
  const std::optional<Descriptor> database_lock = TryLock(lock_path);
  if (!database_lock) return false;
  Publish(*database_lock, "");
  // The database's lock also covers a socket that is named after it.
  const Descriptor socket_lock = options.listen.empty() ? Descriptor() : ClaimSocket(socket_path);

  Engine engine(options.database);
  std::optional<LocalMode> local;
  if (options.local) local.emplace(engine, address);
  const std::array services = {MakeTunerService(engine, local ? &*local : nullptr),
                               MakeWorkerService(engine), MakeBlobService(engine.blobs())};
  grpc::ServerBuilder builder;
  builder.AddListeningPort(address, grpc::InsecureServerCredentials());
  builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
  for (const auto& service : services) builder.RegisterService(service.get());
  const std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (!server) throw Error("cannot listen on {}", address);
  fs::permissions(socket_path, fs::perms::owner_read | fs::perms::owner_write);
  Publish(*database_lock, address);
  spdlog::info("listening on {}", address);

  while (!AwaitStopSignal(local ? 0.02 : 3600) && !(local && local->IsAbandoned())) {
    if (local) engine.Call([&] { local->RestartLostWorkers(); });
  }
  Publish(*database_lock, "");
  server->Shutdown(std::chrono::system_clock::now());
  return true;
}

}  // namespace tuner
