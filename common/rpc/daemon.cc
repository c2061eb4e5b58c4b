#include "common/rpc/daemon.h"

#include <spdlog/cfg/env.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>

namespace tuner {
namespace {

sigset_t StopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  return signals;
}

}  // namespace

int RunDaemon(const std::function<void()>& serve) {
  const sigset_t signals = StopSignals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  signal(SIGPIPE, SIG_IGN);
  spdlog::default_logger()->sinks() = {std::make_shared<spdlog::sinks::stderr_color_sink_mt>()};
  spdlog::cfg::load_env_levels();
  try {
    serve();
    return 0;
  } catch (const std::exception& error) {
    return ReportFailure(error);
  }
}

int ReportFailure(const std::exception& error) {
  std::string line = error.what();
  std::ranges::replace(line, '\n', ' ');
  fmt::print(stderr, "{}\n", line);
  return dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 1;
}

std::optional<int> AwaitStopSignal(double seconds) {
  const sigset_t signals = StopSignals();
  const timespec time{.tv_sec = static_cast<time_t>(seconds),
                      .tv_nsec = static_cast<long>(std::fmod(seconds, 1) * 1e9)};
  const int signal = TEMP_FAILURE_RETRY(sigtimedwait(&signals, nullptr, &time));
  return signal > 0 ? std::optional(signal) : std::nullopt;
}

}  // namespace tuner
