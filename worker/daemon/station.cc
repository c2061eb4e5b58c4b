#include "worker/daemon/station.h"

#include <spdlog/spdlog.h>

#include <thread>

#include "common/base/error.h"
#include "common/base/hash.h"
#include "common/base/text.h"
#include "worker/daemon/endings.h"
#include "worker/daemon/harness_module.h"

namespace tuner {
namespace {

constexpr double kStartSeconds = 60;
constexpr double kRetryBrokenSeconds = 30;
// Runtimes leak a little with every module that they load.
constexpr int kRequestsPerRunner = 4000;

}  // namespace

v1::LeaseResult Decline(const std::string& reason) {
  v1::LeaseResult result;
  result.mutable_declined()->set_reason(Excerpt(reason));
  return result;
}

Station::Station(v1::DeviceInfo device, const fs::path& lock_directory, Scratch& scratch,
                 Compilers& compilers, std::function<void()> changed)
    : device_(std::move(device)),
      scratch_(scratch),
      compilers_(compilers),
      changed_(std::move(changed)) {
  open_.mutable_open()->set_device(device_.id());
  open_.mutable_open()->set_lock_file(
      lock_directory / fmt::format("tuner-device-{:.16}.lock", Hash(device_.physical_id())));
}

v1::WorkerStatus::Device Station::status() const {
  v1::WorkerStatus::Device status;
  *status.mutable_info() = device_;
  const std::lock_guard lock(mutex_);
  status.set_broken(broken_);
  return status;
}

void Station::SetBroken(const std::string& reason) {
  {
    const std::lock_guard lock(mutex_);
    since_last_try_ = {};
    if (std::exchange(broken_, reason).empty() == reason.empty()) return;
  }
  if (reason.empty()) {
    spdlog::info("{} works again", device_.id());
  } else {
    spdlog::error("{} is broken, and will not be used: {}", device_.id(), reason);
  }
  changed_();
}

void Station::Warm() {
  if (!warmed_.exchange(true)) thread_.Post([this] { EnsureRunner(); });
}

void Station::Tick() {
  const std::lock_guard lock(mutex_);
  if (broken_.empty() || since_last_try_.seconds() < kRetryBrokenSeconds) return;
  since_last_try_ = {};
  thread_.Post([this] { StartRunner(1); });
}

Answer Station::TryRunner() {
  // The new runner opens the device while the old one is torn down, but runs nothing until then.
  auto fresh = std::make_unique<Child>(scratch_.children_directory());
  fresh->Send(open_);
  runner_ = std::move(fresh);
  if (!harness_) {
    const Scratch::Pin source = scratch_.Keep(HarnessSource());
    harness_ = compilers_.Compile(HarnessModule(), device_.profile());
  }
  Answer answer = runner_->Await(kStartSeconds);
  if (!answer.reply || !answer.reply->has_opened()) return answer;
  if (harness_->failed) {
    answer.reply->set_error("a known-good kernel does not compile: " + harness_->failed->detail());
    harness_.reset();
    compilers_.Forget(HarnessModule(), device_.profile());
    return answer;
  }
  v1::ChildRequest probe;
  *probe.mutable_probe()->mutable_harness() = harness_->binary;
  return runner_->Call(probe, kStartSeconds);
}

std::optional<std::string> Station::StartRunner(int attempts) {
  for (int attempt = 1;; ++attempt) {
    Answer answer;
    try {
      answer = TryRunner();
    } catch (const std::exception& error) {
      runner_.reset();
      return fmt::format("cannot start a runner: {}", error.what());
    }
    if (answer.reply && answer.reply->has_probe_seconds() && !IsFatal(answer.words)) {
      probe_seconds_ = answer.reply->probe_seconds();
      SetBroken("");
      return std::nullopt;
    }
    runner_.reset();
    const std::string detail = Classify(answer, false).detail;
    if (answer.reply && answer.reply->has_out_of_memory()) {
      return fmt::format("{} has no free memory: {}", device_.id(), detail);
    }
    if (attempt == attempts) {
      SetBroken(detail);
      return fmt::format("{} is broken: {}", device_.id(), detail);
    }
    std::this_thread::sleep_for(Seconds(0.25 * attempt * attempt));
  }
}

std::optional<std::string> Station::EnsureRunner() {
  if (runner_ && runner_->usable() && runner_->requests() < kRequestsPerRunner) return std::nullopt;
  if (const std::string broken = status().broken(); !broken.empty()) {
    return fmt::format("{} is broken: {}", device_.id(), broken);
  }
  return StartRunner(3);
}

v1::LeaseResult Station::Run(const v1::ChildRequest& request, const std::atomic<bool>& revoked) {
  return thread_.Run([&] { return revoked ? Decline("revoked") : RunHere(request); });
}

v1::LeaseResult Station::RunHere(const v1::ChildRequest& request) {
  for (bool is_retry = false;; is_retry = true) {
    if (const auto trouble = EnsureRunner()) return Decline(*trouble);
    const Answer answer = runner_->Call(request, kStartSeconds);
    if (answer.reply && answer.reply->has_result() && !IsFatal(answer.words)) {
      return answer.reply->result();
    }

    const Ending ending = Classify(answer, device_.profile().is_cpu());
    spdlog::debug("{}: the runner is replaced: {}", device_.id(), ending.detail);
    if (const auto trouble = StartRunner(3)) return Decline(*trouble);

    const bool is_out_of_memory = answer.reply && answer.reply->has_out_of_memory();
    const bool has_culprit = answer.phase.culprit_case() != v1::Phase::CULPRIT_NOT_SET &&
                             !is_out_of_memory && !(answer.reply && answer.reply->has_error());
    if (!is_retry && (!has_culprit || ending.doubtful)) continue;
    if (!has_culprit) {
      return Decline(fmt::format("{} {}: {}", device_.id(),
                                 is_out_of_memory ? "has no free memory" : "failed",
                                 ending.detail));
    }
    // The probe takes about a millisecond on a device that is ours alone.
    if (ending.outcome == v1::OUTCOME_TIMEOUT &&
        probe_seconds_ > std::max(answer.phase.seconds() / 4, 0.1)) {
      return Decline(fmt::format("{} is busy with another program's kernels", device_.id()));
    }
    v1::LeaseResult result;
    if (answer.phase.has_entry()) result.mutable_failed()->set_entry(answer.phase.entry());
    result.mutable_failed()->set_outcome(ending.outcome);
    result.mutable_failed()->set_detail(ending.detail);
    return result;
  }
}

}  // namespace tuner
