// Compiling on the workers, outside any job. Neither call is for the engine's own thread.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "server/dispatch/engine.h"

namespace tuner {

// The chip or product called `name`, or with no name the device that `job` would get. Throws
// InputError if no worker can compile for it.
v1::DeviceProfile FindTarget(Engine& engine, const v1::JobSpec& job, const std::string& name);

// Has the workers compile the programs, many at once, and returns a result for each: `failed`, or
// `passed` with the binaries that `how` asks for. Throws an Error if a worker declines one, or once
// `cancelled` returns true. The programs' sources must be among the engine's blobs.
std::vector<v1::LeaseResult> CompileAll(Engine& engine, const v1::Lease::Compile& how,
                                        const std::vector<v1::Program>& programs,
                                        const std::function<bool()>& cancelled);

}  // namespace tuner
