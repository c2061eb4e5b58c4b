#include "worker/daemon/station.h"

#include <spdlog/spdlog.h>
#include <sys/file.h>

#include <thread>
#include <variant>

#include "common/base/text.h"
#include "worker/daemon/endings.h"
#include "worker/lock_file.h"

namespace tuner {
namespace {

constexpr double kRetryBrokenSeconds = 30;
constexpr double kRetryOccupiedSeconds = 2;
// A driver's figure looks back up to a second, and cannot tell our kernels from another program's.
constexpr double kQuietSeconds = 1.5;
// A desktop takes a few percent.
constexpr double kOccupiedShare = 0.1;

}  // namespace

v1::LeaseResult Decline(const std::string& reason) {
  v1::LeaseResult result;
  result.mutable_declined()->set_reason(Excerpt(reason));
  return result;
}

Station::Station(v1::DeviceInfo device, Host host)
    : device_(std::move(device)),
      host_(std::move(host)),
      runner_(device_, host_.lock_directory, host_.scratch, host_.compilers) {
  *status_.mutable_info() = device_;
}

v1::WorkerStatus::Device Station::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

void Station::Report(const std::string& broken, const std::string& occupied) {
  {
    const std::lock_guard lock(mutex_);
    since_last_look_ = {};
    const bool is_news = status_.broken().empty() != broken.empty() ||
                         status_.occupied().empty() != occupied.empty();
    status_.set_broken(broken);
    status_.set_occupied(occupied);
    if (!is_news) return;
  }
  if (!broken.empty()) {
    spdlog::error("{} is broken, and will not be used: {}", device_.id(), broken);
  } else {
    spdlog::warn("{} is {}", device_.id(), occupied.empty() ? "in service again" : occupied);
  }
  host_.changed();
}

void Station::Warm() {
  if (!warmed_.exchange(true)) thread_.Post([this] { GetReady(false); });
}

void Station::Tick() {
  const std::lock_guard lock(mutex_);
  const bool is_broken = !status_.broken().empty();
  if ((!is_broken && status_.occupied().empty()) ||
      since_last_look_.seconds() < (is_broken ? kRetryBrokenSeconds : kRetryOccupiedSeconds)) {
    return;
  }
  since_last_look_ = {};
  thread_.Post([this, is_broken] {
    if (is_broken) {
      Restart(1);
    } else {
      LookForOccupant();
    }
  });
}

void Station::LookForOccupant() {
  if (host_.take_busy_gpus || device_.profile().is_cpu()) return;
  v1::ChildRequest request;
  *request.mutable_utilization() = device_;
  double share = 0;
  try {
    const Answer answer = Child(host_.scratch).Call(request, 10);
    if (answer.reply) share = answer.reply->utilization();
  } catch (const std::exception& error) {
    spdlog::warn("cannot tell whether {} is in use: {}", device_.id(), error.what());
  }
  Report(status().broken(),
         share < kOccupiedShare
             ? ""
             : fmt::format("left alone, since another program keeps it {:.0f}% busy; "
                           "--take-busy-gpus would use it anyway",
                           100 * share));
}

Station::Obstacle Station::Restart(int attempts) {
  const auto trouble = runner_.Restart(attempts);
  idle_.emplace();
  if (!trouble) pace_.IsUsual(runner_.last_probe().canary_us());
  if (!trouble || trouble->is_broken) Report(trouble ? trouble->words : "", "");
  if (!trouble) return std::nullopt;
  return fmt::format("{} {}{}", device_.id(), trouble->is_broken ? "is broken: " : "",
                     trouble->words);
}

Station::Obstacle Station::GetReady(bool probe_afresh) {
  const auto is_withdrawn = [&] {
    return !status().broken().empty() || !status().occupied().empty();
  };
  if (!is_withdrawn() && (!idle_ || idle_->seconds() > kQuietSeconds)) LookForOccupant();
  if (is_withdrawn()) {
    const v1::WorkerStatus::Device now = status();
    return fmt::format("{} is {}", device_.id(),
                       now.broken().empty() ? now.occupied() : "broken: " + now.broken());
  }
  if (probe_afresh || !runner_.is_ready()) {
    if (auto obstacle = Restart(3)) return obstacle;
  }
  return AwaitUsualPace();
}

Station::Obstacle Station::AwaitUsualPace() {
  // Other programs always share a CPU.
  if (device_.profile().is_cpu()) return std::nullopt;
  for (const double pause : {0.0, 0.02, 0.2, kQuietSeconds}) {
    if (!pace_.is_slow()) return std::nullopt;
    std::this_thread::sleep_for(Seconds(pause));
    if (pause == kQuietSeconds) LookForOccupant();
    if (!status().occupied().empty()) break;
    // Over and over, since a device that has idled needs work to raise its clocks.
    for (const Stopwatch probing; pace_.is_slow() && probing.seconds() < 0.1;) {
      if (!runner_.Probe()) return Restart(3);
      pace_.IsUsual(runner_.last_probe().canary_us());
    }
    idle_.emplace();
  }
  if (!pace_.is_slow()) return std::nullopt;
  return fmt::format("{} is throttled, or busy with another program's kernels", device_.id());
}

v1::LeaseResult Station::Run(const v1::ChildRequest& request, const std::atomic<bool>& revoked) {
  return AwaitTurn(request.run().lease(), revoked, [&] { return runner_.Call(request, &revoked); });
}

v1::LeaseResult Station::Lend(const v1::Lease& lease, const std::atomic<bool>& revoked,
                              const std::function<Answer()>& work) {
  return AwaitTurn(lease, revoked, [&] {
    Answer answer = Vacate(revoked, work);
    idle_.emplace();
    if (!answer.reply || !answer.reply->result().has_passed()) return answer;
    // The device has idled while the program ended, so one slow canary says nothing yet.
    if (const auto obstacle = GetReady(true)) *answer.reply->mutable_result() = Decline(*obstacle);
    answer.reply->set_canary_us(runner_.last_probe().canary_us());
    return answer;
  });
}

Answer Station::Vacate(const std::atomic<bool>& revoked, const std::function<Answer()>& work) {
  runner_.Stop();
  const Descriptor lock = OpenLockFile(runner_.lock_file());
  while (flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) ThrowErrno("cannot lock the device");
    if (revoked) return {};
    std::this_thread::sleep_for(Seconds(0.002));
  }
  return work();
}

v1::LeaseResult Station::AwaitTurn(const v1::Lease& lease, const std::atomic<bool>& revoked,
                                   const std::function<Answer()>& attempt_once) {
  return thread_.Run([&] {
    if (revoked) return Decline("revoked");
    std::variant<std::shared_lock<std::shared_mutex>, std::unique_lock<std::shared_mutex>> floor;
    if (lease.suspect()) {
      floor = host_.floor.Take();
    } else {
      floor = host_.floor.Share();
    }
    const Stopwatch stopwatch;
    v1::LeaseResult result = RunHere(lease, revoked, attempt_once);
    result.set_device_seconds(stopwatch.seconds());
    return result;
  });
}

v1::LeaseResult Station::RunHere(const v1::Lease& lease, const std::atomic<bool>& revoked,
                                 const std::function<Answer()>& attempt_once) {
  constexpr int kMaxAttempts = 4;
  bool has_faulted = false;
  for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
    if (const auto obstacle = GetReady(lease.suspect() && attempt == 0)) return Decline(*obstacle);
    host_.starting(lease.id());
    const Answer answer = attempt_once();
    idle_.emplace();
    if (revoked && !answer.reply) return Decline("revoked");
    if (!answer.reply || !answer.reply->has_result() || IsFatal(answer.words)) {
      if (auto result = Judge(answer, std::exchange(has_faulted, true))) return *result;
    } else if (!answer.reply->result().has_passed() || pace_.IsUsual(answer.reply->canary_us()) ||
               device_.profile().is_cpu()) {
      return answer.reply->result();
    } else {
      spdlog::info("{} ran slowly, so a lease is measured again", device_.id());
    }
  }
  return Decline(device_.id() + " does not keep a steady speed");
}

std::optional<v1::LeaseResult> Station::Judge(const Answer& answer, bool is_retry) {
  const Ending ending = Classify(answer, device_.profile().is_cpu());
  spdlog::debug("{}: the runner is replaced: {}", device_.id(), ending.detail);
  const bool is_out_of_memory = answer.reply && answer.reply->has_out_of_memory();
  const bool has_culprit = answer.phase.culprit_case() != v1::Phase::CULPRIT_NOT_SET &&
                           !is_out_of_memory && !(answer.reply && answer.reply->has_error());
  if (const auto obstacle = Restart(3)) {
    v1::LeaseResult result = Decline(*obstacle);
    result.mutable_declined()->set_broke_device(has_culprit && !status().broken().empty());
    return result;
  }
  if (!is_retry && (!has_culprit || ending.doubtful)) return std::nullopt;
  if (!has_culprit) {
    return Decline(fmt::format("{} {}: {}", device_.id(),
                               is_out_of_memory ? "has no free memory" : "failed", ending.detail));
  }
  // The probe takes about a millisecond on a device that is ours alone.
  if (ending.outcome == v1::OUTCOME_TIMEOUT &&
      runner_.last_probe().probe_seconds() > std::max(answer.phase.seconds() / 4, 0.1)) {
    return Decline(fmt::format("{} is busy with another program's kernels", device_.id()));
  }
  v1::LeaseResult result;
  if (answer.phase.has_entry()) result.mutable_failed()->set_entry(answer.phase.entry());
  result.mutable_failed()->set_outcome(ending.outcome);
  result.mutable_failed()->set_detail(ending.detail);
  return result;
}

}  // namespace tuner
