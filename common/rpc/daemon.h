#pragma once

#include <functional>
#include <optional>

#include "common/base/error.h"
#include "common/rpc/logging.h"

namespace tuner {

// The frame of tuner-server and tuner-worker. It starts the log, keeps SIGINT and SIGTERM for
// AwaitStopSignal, and returns the exit status. Call it before any thread starts.
int RunDaemon(LogFormat format, const std::function<void()>& serve);

// Prints the last line of a daemon that cannot go on, and returns its exit status.
int ReportFailure(const std::exception& error);

// SIGINT or SIGTERM, or nothing if neither came within `seconds`.
std::optional<int> AwaitStopSignal(double seconds = 1e9);

}  // namespace tuner
