#pragma once

#include <functional>
#include <optional>

#include "common/base/error.h"

namespace tuner {

// The frame of tuner-server and tuner-worker. It sends the log to stderr, at the level that
// SPDLOG_LEVEL names, keeps SIGINT and SIGTERM for AwaitStopSignal, and returns the exit status.
// Call it before any thread starts.
int RunDaemon(const std::function<void()>& serve);

// Prints the last line of a daemon that cannot go on, and returns its exit status.
int ReportFailure(const std::exception& error);

// SIGINT or SIGTERM, or nothing if neither came within `seconds`.
std::optional<int> AwaitStopSignal(double seconds = 1e9);

}  // namespace tuner
