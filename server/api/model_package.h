#pragma once

#include <functional>

#include "server/dispatch/engine.h"
#include "tuner/v1/model_service.pb.h"
#include "tuner/v1/package.pb.h"

namespace tuner {

struct CompiledModel {
  v1::Manifest manifest;
  v1::CompileResponse::Summary summary;
};

// Puts all that the manifest names into `blobs`, which are the engine's. Not for the engine's own
// thread. Throws InputError if the model is not supported, or the records do not fit it.
CompiledModel CompileModel(Engine& engine, const v1::CompileRequest& request, BlobStore& blobs,
                           const std::function<bool()>& cancelled);

}  // namespace tuner
