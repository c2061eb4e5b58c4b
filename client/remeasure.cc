#include "client/remeasure.h"

#include <algorithm>

#include "client/follow.h"
#include "common/base/error.h"
#include "common/data/names.h"

namespace tuner {
namespace {

// A library's default choice also says what it resolved to, which an upgrade may change.
std::string KeyOf(v1::Configuration config) {
  auto& settings = *config.mutable_settings();
  // A records file may list them in any order.
  std::ranges::sort(settings, {}, &v1::Configuration::Setting::name);
  if (settings.size() == 2 && settings[0].name() == "resolved" &&
      settings[1].name() == "solution") {
    settings.DeleteSubrange(0, 1);
  }
  return config.family() + " " + Describe(config);
}

}  // namespace

std::optional<v1::Verdict> Remeasured::VerdictOf(int position,
                                                 const v1::Configuration& config) const {
  const v1::TaskStatus& task = job.tasks(position);
  const std::string key = KeyOf(config);
  for (const v1::Timed& finalist : task.finalists()) {
    if (KeyOf(finalist.config()) != key) continue;
    v1::Verdict verdict;
    verdict.set_outcome(v1::OUTCOME_OK);
    verdict.set_time_us(finalist.time_us());
    return verdict;
  }
  for (const v1::Trial& trial : trials) {
    if (trial.task() == task.name() && KeyOf(trial.config()) == key) return trial.verdict();
  }
  return std::nullopt;
}

Remeasured Remeasure(Session& session, Input input, const v1::JobOptions& options,
                     const v1::TaskStatus& first, const std::string& device) {
  const v1::DeviceProfile& profile = first.device().profile();
  v1::JobOptions& again = *input.spec.mutable_options();
  again.set_device(device.empty() ? Name(profile.backend()) : device);
  again.set_gpu(profile.name());
  again.set_timing(first.timing());
  again.set_seed(options.seed());
  again.set_launch_timeout_seconds(options.launch_timeout_seconds());
  again.set_rivals(options.rivals());
  again.set_max_threads_per_block(options.max_threads_per_block());
  again.set_max_shared_bytes(options.max_shared_bytes());
  for (v1::Work& work : *input.spec.mutable_work()) work.clear_device();

  session.NeedWorker(again.device());
  const uint64_t id = session->Submit(input);
  const auto [job, lacking] = Follow(session, id, OnInterrupt::kPause);
  if (job.state() == v1::STATE_PAUSED) session->SetState(id, v1::STATE_CANCELLED);
  if (!lacking.empty()) throw InputError("this needs {}", lacking);
  if (job.state() != v1::STATE_DONE && job.state() != v1::STATE_FAILED) {
    throw Error("job {} was stopped before it had measured everything", id);
  }
  Remeasured result{.job = job};
  session->ListTrials(id, [&](const v1::TrialPage& page) {
    result.trials.insert(result.trials.end(), page.trials().begin(), page.trials().end());
  });
  return result;
}

}  // namespace tuner
