#include "server/api/check.h"

#include <vector>

#include "common/data/names.h"
#include "server/api/compile.h"
#include "server/jobs/placement.h"
#include "server/search/policy.h"
#include "server/tasks/formulas.h"
#include "server/tasks/work.h"

namespace tuner {
namespace {

constexpr uint32_t kMaxSamples = 1000;

v1::Verdict ToVerdict(const v1::LeaseResult& result) {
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
  *response.mutable_profile() = FindTarget(engine, job, request.target());

  std::vector<v1::Program> programs;
  // For each program. Null for a reference.
  std::vector<v1::CheckResponse::Sample*> samples;
  const auto compile = [&](v1::CheckResponse::Sample* sample, v1::Program program) {
    samples.push_back(sample);
    programs.push_back(std::move(program));
  };

  for (const v1::Work& work : job.work()) {
    // Its parts are there too, and it has no kernel that they lack.
    if (work.has_model()) continue;
    const Task task =
        MakeTask(work, WithinLimits(response.profile(), job.options()), engine.blobs());
    v1::CheckResponse::Task& checked = *response.add_tasks();
    checked.set_name(task.name);
    if (!task.family.space) {
      checked.set_valid_is_exact(true);
      checked.add_notes("only a vendor's library can do this");
      continue;
    }
    const Space& space = *task.family.space;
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

  v1::Lease::Compile how;
  *how.mutable_target() = response.profile();
  const std::vector<v1::LeaseResult> results = CompileAll(engine, how, programs, cancelled);
  for (size_t i = 0; i < results.size(); ++i) {
    const v1::Verdict verdict = ToVerdict(results[i]);
    if (samples[i] != nullptr) {
      *samples[i]->mutable_verdict() = verdict;
    } else if (verdict.outcome() != v1::OUTCOME_OK) {
      throw Error("the reference failed with {}: {}", Name(verdict.outcome()), verdict.detail());
    }
  }
  return response;
}

}  // namespace tuner
