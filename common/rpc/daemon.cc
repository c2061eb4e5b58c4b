#include "common/rpc/daemon.h"

#include <grpc/grpc.h>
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

int RunDaemon(LogFormat format, const std::function<void()>& serve) {
  const sigset_t signals = StopSignals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  signal(SIGPIPE, SIG_IGN);
  StartLogging(format);
  // Never undone. After a large stream, gRPC would wait ten seconds for a poller before it stopped.
  grpc_init();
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
  LogLastWords(line);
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
