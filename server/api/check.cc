#include "server/api/check.h"

#include <future>

#include "common/data/names.h"
#include "common/device/profiles.h"
#include "server/jobs/placement.h"
#include "server/search/policy.h"
#include "server/tasks/formulas.h"
#include "server/tasks/work.h"

namespace tuner {
namespace {

constexpr uint32_t kMaxSamples = 1000;

v1::DeviceProfile FindTarget(const Fleet& fleet, const v1::JobSpec& job, const std::string& name) {
  if (name.empty()) {
    const auto device =
        fleet.BestDevice([&](const v1::DeviceInfo& info) { return Suits(job, info); });
    if (!device)
      throw InputError("no worker has a device that runs this job; name a chip with --target");
    return device->profile();
  }
  v1::DeviceProfile target = BuiltInProfile(name);
  if (!RunsOn(job, target.backend())) {
    throw InputError("OpenCL compiles only for a device that is present, so leave out --target");
  }
  if (!fleet.Compiles(target)) {
    std::string notes;
    for (const v1::WorkerStatus& worker : fleet.Describe()) {
      for (const std::string& note : worker.notes()) {
        if (note.starts_with(Name(target.backend()))) notes = "; " + note;
      }
    }
    throw InputError("no worker has a compiler for {}{}", name, notes);
  }
  return target;
}

v1::Verdict ToVerdict(const v1::LeaseResult& result) {
  if (result.has_declined()) throw Error("{}", result.declined().reason());
  v1::Verdict verdict;
  verdict.set_outcome(result.has_failed() ? result.failed().outcome() : v1::OUTCOME_OK);
  verdict.set_detail(result.failed().detail());
  verdict.set_compile_seconds(result.compile_seconds());
  if (result.has_resources()) *verdict.mutable_resources() = result.resources();
  return verdict;
}

}  // namespace

v1::CheckResponse CheckJob(Engine& engine, const v1::CheckRequest& request,
                           const std::function<bool()>& cancelled) {
  if (request.samples() > kMaxSamples) throw InputError("at most {} samples a task", kMaxSamples);
  v1::JobSpec job = request.job();
  ResolveJob(job, engine.blobs());
  v1::CheckResponse response;
  *response.mutable_profile() =
      engine.Call([&] { return FindTarget(engine.dispatcher().fleet(), job, request.target()); });

  std::vector<std::pair<v1::CheckResponse::Sample*, std::future<v1::LeaseResult>>> compiles;
  const auto compile = [&](v1::CheckResponse::Sample* sample, const v1::Program& program) {
    v1::Lease lease;
    *lease.mutable_compile()->mutable_target() = response.profile();
    *lease.add_programs() = program;
    const auto promise = std::make_shared<std::promise<v1::LeaseResult>>();
    compiles.emplace_back(sample, promise->get_future());
    engine.Post([&engine, lease, promise] {
      engine.dispatcher().Compile(lease,
                                  [promise](const auto& result) { promise->set_value(result); });
    });
  };

  for (const v1::Work& work : job.work()) {
    const Task task = MakeTask(work, response.profile(), engine.blobs());
    const Space& space = *task.family.space;
    v1::CheckResponse::Task& checked = *response.add_tasks();
    checked.set_name(task.name);
    checked.set_valid(space.size().valid);
    checked.set_valid_is_exact(space.size().exact);
    checked.mutable_notes()->Assign(task.notes.begin(), task.notes.end());
    checked.set_combinations(1);
    for (const Parameter& parameter : space.parameters()) {
      checked.set_combinations(checked.combinations() *
                               static_cast<double>(parameter.values.size()));
    }

    const auto policy =
        MakePolicy(task.family.space, {.kind = PolicyKind::kRandom, .seed = job.options().seed()});
    policy->Claim(task.baseline);
    std::optional<Config> config = task.baseline;
    for (uint32_t count = 0; config && count < request.samples();
         ++count, config = policy->Propose()) {
      v1::CheckResponse::Sample* sample = checked.add_samples();
      *sample->mutable_config() = ToConfiguration(task.family.name, space, *config);
      compile(sample, task.family.build(space.Values(*config)));
    }
    if (work.kernel().reference().has_kernel() && task.problem.has_reference() &&
        request.samples() > 0) {
      compile(nullptr, task.problem.reference());
    }
  }

  for (auto& [sample, result] : compiles) {
    while (result.wait_for(Seconds(0.1)) != std::future_status::ready) {
      if (cancelled()) throw Error("cancelled");
    }
    const v1::Verdict verdict = ToVerdict(result.get());
    if (sample != nullptr) {
      *sample->mutable_verdict() = verdict;
    } else if (verdict.outcome() != v1::OUTCOME_OK) {
      throw Error("the reference failed with {}: {}", Name(verdict.outcome()), verdict.detail());
    }
  }
  return response;
}

}  // namespace tuner
