#include "server/api/local_mode.h"

#include <spdlog/spdlog.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "common/base/process.h"
#include "common/base/text.h"
#include "common/data/names.h"

namespace tuner {
namespace {

// For the tunectl that started the server, if it dies before attaching.
constexpr double kFirstClientSeconds = 10;
constexpr int kMaxRestarts = 5;

// Copies a worker's log into the server's, and returns its last line.
std::string PassOn(const Descriptor& log) {
  const std::string text = ReadFile(fmt::format("/proc/self/fd/{}", log.get()));
  fmt::print(stderr, "{}", text);
  const std::string trimmed = Excerpt(text);
  return trimmed.substr(trimmed.rfind('\n') + 1);
}

bool Serves(const v1::WorkerStatus& worker, const std::string& device) {
  if (device == "none") return true;
  if (device.empty() || !DeviceSelector::Parse(device).index) return false;
  return std::ranges::any_of(worker.devices(), [&](const v1::WorkerStatus::Device& served) {
    return DeviceSelector::Parse(device).Matches(served.info().id());
  });
}

// A job goes to any worker for its device, so a second one with other options would not help.
void CheckCompatible(const v1::NeedWorkerRequest& running, const v1::NeedWorkerRequest& need) {
  if (running.device() == "none" || need.device() == "none") return;
  const bool lacks_libraries =
      !need.libraries().empty() && !std::ranges::equal(need.libraries(), running.libraries());
  if (lacks_libraries || (need.commands() && !running.commands())) {
    throw InputError(
        "another tunectl is using this database with a worker that {}; wait for it, or use "
        "another --db",
        lacks_libraries ? "has other libraries" : "runs no commands");
  }
}

}  // namespace

LocalMode::LocalMode(Engine& engine, std::string address)
    : engine_(engine), address_(std::move(address)) {
  engine_.Call([&] { engine_.dispatcher().PauseAll(); });
}

LocalMode::~LocalMode() {
  engine_.Call([&] { engine_.dispatcher().PauseAll(); });
  for (const auto& [device, process] : workers_) kill(process.pid, SIGINT);
  const Stopwatch waiting;
  for (const auto& [device, process] : workers_) {
    // One that takes longer dies with the engine's thread.
    while (waitpid(process.pid, nullptr, WNOHANG) == 0 && waiting.seconds() < 2) {
      std::this_thread::sleep_for(Seconds(0.001));
    }
    PassOn(process.log);
  }
}

bool LocalMode::Attach() {
  const std::lock_guard lock(mutex_);
  had_client_ = true;
  clients_ += !abandoned_;
  return !abandoned_;
}

void LocalMode::Detach() {
  const std::lock_guard lock(mutex_);
  --clients_;
}

bool LocalMode::IsAbandoned() {
  const std::lock_guard lock(mutex_);
  abandoned_ = clients_ == 0 && (had_client_ || age_.seconds() > kFirstClientSeconds);
  return abandoned_;
}

void LocalMode::Start(Process& process) {
  const v1::NeedWorkerRequest& need = process.need;
  std::vector<std::string> arguments = {SiblingProgram("tuner-worker"), "--server", address_,
                                        "--take-busy-gpus"};
  if (!need.device().empty()) arguments.push_back("--device=" + need.device());
  for (const std::string& path : need.libraries()) arguments.push_back("--library=" + path);
  if (need.commands()) arguments.emplace_back("--allow-commands");
  process.log = Descriptor(memfd_create("tuner-worker.log", MFD_CLOEXEC));
  process.pid = Spawn(arguments, {.descriptors = {{STDERR_FILENO, process.log.get()}}});
}

bool LocalMode::HasWorker(const v1::NeedWorkerRequest& need) {
  for (const auto& [device, process] : workers_) CheckCompatible(process.need, need);
  const std::string& device = need.device();
  const auto own = workers_.find(device);
  for (const v1::WorkerStatus& worker : engine_.dispatcher().fleet().Describe()) {
    const bool is_own = own != workers_.end() && own->second.pid == worker.pid();
    if (is_own) own->second.connected = true;
    if (is_own || Serves(worker, device)) return true;
  }
  if (own == workers_.end()) {
    if (!device.empty() && device != "none") DeviceSelector::Parse(device);
    Process process{.need = need};
    Start(process);
    workers_[device] = std::move(process);
    return false;
  }
  int status = 0;
  if (own->second.connected || waitpid(own->second.pid, &status, WNOHANG) == 0) return false;
  const std::string words = PassOn(workers_.extract(own).mapped().log);
  if (WIFEXITED(status) && WEXITSTATUS(status) == 2) throw InputError("{}", words);
  throw Error("the worker ended with {}: {}", DescribeExit(status), words);
}

void LocalMode::RestartLostWorkers() {
  for (auto entry = workers_.begin(); entry != workers_.end();) {
    Process& process = entry->second;
    int status = 0;
    if (process.connected && waitpid(process.pid, &status, WNOHANG) != 0) {
      PassOn(process.log);
      spdlog::warn("the worker ended with {}", DescribeExit(status));
      if (++process.restarts > kMaxRestarts) {
        entry = workers_.erase(entry);
        continue;
      }
      Start(process);
    }
    ++entry;
  }
}

}  // namespace tuner
