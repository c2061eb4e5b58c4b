#pragma once

#include <functional>

#include "server/dispatch/engine.h"
#include "tuner/v1/tuner_service.pb.h"

namespace tuner {

// Validates a job and has workers compile a sample of it, recording nothing. Not for the engine's
// own thread.
v1::CheckResponse CheckJob(Engine& engine, const v1::CheckRequest& request,
                           const std::function<bool()>& cancelled);

}  // namespace tuner
