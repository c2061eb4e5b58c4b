#pragma once

#include <memory>

#include "server/dispatch/engine.h"

namespace grpc {
class Service;
}

namespace tuner {

// `engine` must outlive it.
std::unique_ptr<grpc::Service> MakeAdminService(Engine& engine);

}  // namespace tuner
