#include "worker/daemon/runner_child.h"

#include <thread>

#include "common/base/error.h"
#include "common/base/hash.h"
#include "common/base/stopwatch.h"
#include "worker/daemon/endings.h"
#include "worker/daemon/harness_module.h"

namespace tuner {
namespace {

// Until its first phase sets another deadline.
constexpr double kAnswerSeconds = 60;
// Runtimes leak a little with every module that they load.
constexpr int kRequestsPerRunner = 4000;

}  // namespace

RunnerChild::RunnerChild(const v1::DeviceInfo& device, const fs::path& lock_directory,
                         Scratch& scratch, Compilers& compilers)
    : profile_(device.profile()), scratch_(scratch), compilers_(compilers) {
  open_.mutable_open()->set_device(device.id());
  open_.mutable_open()->set_lock_file(
      lock_directory / fmt::format("tuner-device-{:.16}.lock", Hash(device.physical_id())));
}

bool RunnerChild::is_ready() {
  return child_ && child_->usable() && child_->requests() < kRequestsPerRunner;
}

Answer RunnerChild::Call(const v1::ChildRequest& request, const std::atomic<bool>* abandoned) {
  return child_->Call(request, kAnswerSeconds, abandoned);
}

Answer RunnerChild::AskForProbe() {
  v1::ChildRequest probe;
  *probe.mutable_probe()->mutable_harness() = harness_->binary;
  return Call(probe);
}

bool RunnerChild::Accept(const Answer& answer) {
  if (!answer.reply || !answer.reply->has_probe_seconds() || IsFatal(answer.words)) {
    child_.reset();
    return false;
  }
  last_probe_ = *answer.reply;
  return true;
}

bool RunnerChild::Probe() { return is_ready() && Accept(AskForProbe()); }

Answer RunnerChild::Start() {
  // The new runner opens the device while the old one is torn down, but runs nothing until then.
  auto fresh = std::make_unique<Child>(scratch_);
  fresh->Send(open_);
  child_ = std::move(fresh);
  if (!harness_) {
    const Scratch::Pin source = scratch_.Keep(HarnessSource());
    harness_ = compilers_.Compile(HarnessModule(), profile_);
  }
  Answer answer = child_->Await(kAnswerSeconds);
  if (!answer.reply || !answer.reply->has_opened()) return answer;
  if (!harness_->failed) return AskForProbe();
  answer.reply->set_error("a known-good kernel does not compile: " + harness_->failed->detail());
  harness_.reset();
  compilers_.Forget(HarnessModule(), profile_);
  return answer;
}

std::optional<RunnerChild::Trouble> RunnerChild::Restart(int attempts) {
  for (int attempt = 1;; ++attempt) {
    Answer answer;
    try {
      answer = Start();
    } catch (const std::exception& error) {
      child_.reset();
      return Trouble{false, fmt::format("has no runner: {}", error.what())};
    }
    if (Accept(answer)) return std::nullopt;
    const std::string detail = Classify(answer, false).detail;
    if (answer.reply && answer.reply->has_out_of_memory()) {
      return Trouble{false, "has no free memory: " + detail};
    }
    if (attempt == attempts) return Trouble{true, detail};
    std::this_thread::sleep_for(Seconds(0.25 * attempt * attempt));
  }
}

}  // namespace tuner
