
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/impl/service_type.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/rpc/channel.h"
#include "common/rpc/daemon.h"
#include "server/api/admin_service.h"
#include "server/api/listeners.h"
#include "server/api/metrics.h"
#include "server/api/metrics_listener.h"
#include "server/api/services.h"

namespace tuner {
namespace {

// Also how soon a revoked credential loses its open calls.
constexpr double kReviewSeconds = 0.25;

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
  Listeners listeners(options);

  CheckParent(options.database);
  if (fs::is_directory(options.database)) {
    throw InputError("{} is a directory, not a database", options.database.string());
  }
  const std::optional<Descriptor> database_lock = TryLock(lock_path);
  if (!database_lock) return false;
  Publish(*database_lock, "");
  listeners.Claim();
  const std::string address = listeners.local_address();
  Gate* const gate = listeners.gate();

  Engine engine(options.database);
  std::optional<LocalMode> local;
  if (options.local) local.emplace(engine, address);
  const std::array services = {MakeTunerService(engine, lock_path, local ? &*local : nullptr, gate),
                               MakeWorkerService(engine),
                               MakeBlobService(engine.blobs()),
                               MakeModelService(engine),
                               MakeExportService(engine),
                               MakeAdminService(engine)};
  std::optional<MetricsListener> metrics;
  if (!options.metrics_listen.empty()) {
    metrics.emplace(
        TcpAddress::Parse(options.metrics_listen), gate->access(),
        [metrics = Metrics(engine, gate->access())]() mutable { return metrics.Render(); });
  }
  grpc::EnableDefaultHealthCheckService(true);
  grpc::ServerBuilder builder;
  builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
  for (const auto& service : services) builder.RegisterService(service.get());
  const std::unique_ptr<grpc::Server> server = listeners.Start(builder);
  Publish(*database_lock, address);
  spdlog::info("listening on {}", listeners.Describe());

  while (!AwaitStopSignal(local ? 0.02 : kReviewSeconds) && !(local && local->IsAbandoned())) {
    if (local) engine.Call([&] { local->RestartLostWorkers(); });
    if (gate != nullptr) gate->Review();
  }
  Publish(*database_lock, "");
  server->Shutdown(std::chrono::system_clock::now());
  return true;
}

}  // namespace tuner
