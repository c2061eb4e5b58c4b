#pragma once

#include <memory>

#include "server/api/local_mode.h"
#include "server/dispatch/engine.h"

namespace grpc {
class Service;
}

namespace tuner {

// The arguments must outlive the services. `local` is null unless the server is a local one.
std::unique_ptr<grpc::Service> MakeTunerService(Engine& engine, LocalMode* local);
std::unique_ptr<grpc::Service> MakeWorkerService(Engine& engine);
std::unique_ptr<grpc::Service> MakeBlobService(BlobStore& blobs);

}  // namespace tuner
