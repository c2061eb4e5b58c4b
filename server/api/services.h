#pragma once

#include <memory>

#include "server/api/gate.h"
#include "server/api/local_mode.h"
#include "server/dispatch/engine.h"

namespace grpc {
class Service;
}

namespace tuner {

// The arguments must outlive the services. `local` is null unless the server is a local one, and
// `gate` unless it has a cluster.
std::unique_ptr<grpc::Service> MakeTunerService(Engine& engine, const fs::path& database_lock,
                                                LocalMode* local, const Gate* gate);
std::unique_ptr<grpc::Service> MakeWorkerService(Engine& engine);
std::unique_ptr<grpc::Service> MakeModelService(Engine& engine);
std::unique_ptr<grpc::Service> MakeExportService(Engine& engine);
std::unique_ptr<grpc::Service> MakeBlobService(BlobStore& blobs);

}  // namespace tuner
