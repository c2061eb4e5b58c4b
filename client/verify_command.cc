#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "client/commands.h"
#include "client/figures.h"
#include "client/json.h"
#include "client/json_line.h"
#include "client/phrases.h"
#include "client/records.h"
#include "client/remeasure.h"
#include "client/table.h"
#include "client/terminal.h"
#include "common/base/error.h"
#include "common/data/names.h"

namespace tuner {
namespace {

constexpr size_t kMostRowsShown = 200;

struct Finding {
  const v1::TaskStatus* recorded;
  double time_us = 0;
  // Empty if the winner still holds.
  std::string problem;
};

Finding Judge(const v1::TaskStatus& recorded, const Remeasured& now, int position, double allowed) {
  const v1::TaskStatus& task = now.job.tasks(position);
  const auto verdict = now.VerdictOf(position, recorded.best().config());
  Finding finding{.recorded = &recorded};
  if (verdict && verdict->outcome() != v1::OUTCOME_OK) {
    finding.problem = Name(verdict->outcome()) + ": " + verdict->detail();
  } else if (task.state() != v1::STATE_DONE) {
    finding.problem = task.message().empty() ? now.job.message() : task.message();
  } else if (!verdict) {
    finding.problem = "it is no longer on offer";
  } else {
    finding.time_us = verdict->time_us();
    const double slower = finding.time_us / recorded.best().time_us() - 1;
    if (slower > allowed) {
      finding.problem = fmt::format("{:.1f}% slower than recorded", 100 * slower);
    } else if (task.has_baseline() && finding.time_us > (1 + allowed) * task.baseline().time_us()) {
      finding.problem = fmt::format("the baseline, {}, now takes only {}", task.baseline_name(),
                                    FormatTime(task.baseline().time_us()));
    }
  }
  return finding;
}

// Of a job that has files of its own.
std::string NameOf(const v1::Work& work) {
  return work.has_command() ? work.command().space().name() : work.kernel().name();
}

// By name, since --each-model repeats a job's tasks, and its problems may have been reordered.
const v1::Work& WorkIn(const v1::JobSpec& job, const v1::Record& record) {
  const v1::Work& recorded = record.work();
  // The records of another person's job lack even the hashes.
  const bool is_withheld = recorded.kind_case() == v1::Work::KIND_NOT_SET;
  if (!is_withheld && !recorded.has_kernel() && !recorded.has_command()) return recorded;
  const std::string name = is_withheld ? record.task().name() : NameOf(recorded);
  const auto work = std::ranges::find(job.work(), name, NameOf);
  if (work == job.work().end()) {
    throw InputError("{} is not the job of these records: it has no task \"{}\"", job.name(), name);
  }
  return *work;
}

// Records hold a job's files only by hash, so another database needs the job itself.
Input InputOf(const Options& options, const Records& records, const std::vector<int>& positions) {
  Input input = options.inputs.empty() ? Input() : ReadInput(options.inputs.front());
  const v1::JobSpec read = std::exchange(input.spec, {});
  input.spec.set_name("verify " + records.job.name());
  for (const int position : positions) {
    const v1::Record& record = records.tasks[position];
    v1::Work& work = *input.spec.add_work() =
        options.inputs.empty() ? record.work() : WorkIn(read, record);
    work.clear_only();
    *work.add_only() = record.task().best().config();
  }
  return input;
}

std::string RenderFindings(const std::vector<Finding>& findings) {
  Table table({"TASK", ">RECORDED", ">NOW", "VERDICT"});
  size_t holding = 0;
  for (const Finding& finding : findings) {
    holding += finding.problem.empty();
    if (finding.problem.empty() && findings.size() > kMostRowsShown) continue;
    table.Add({finding.recorded->name(), FormatTime(finding.recorded->best().time_us()),
               FormatTime(finding.time_us), finding.problem.empty() ? "holds" : "FAILS"},
              finding.problem);
  }
  return table.Render() +
         fmt::format("{} of {} still hold\n", holding, Count(findings.size(), "winner"));
}

std::string FindingsJson(const std::vector<Finding>& findings, bool all_hold) {
  nlohmann::ordered_json json = {{"format", kJsonFormat}, {"ok", all_hold}};
  for (const Finding& finding : findings) {
    auto& task = json["tasks"].emplace_back();
    task["name"] = finding.recorded->name();
    task["recorded_us"] = finding.recorded->best().time_us();
    task["time_us"] = finding.time_us > 0 ? nlohmann::ordered_json(finding.time_us) : nullptr;
    task["ok"] = finding.problem.empty();
    task["problem"] = finding.problem;
  }
  return JsonLine(json);
}

}  // namespace

int Verify(const Options& options) {
  Session session(options.location, Storage::kCreate);
  const Records records = LoadRecords(session, options.input);
  std::map<std::string, std::vector<int>> by_device;
  for (int position = 0; std::cmp_less(position, records.tasks.size()); ++position) {
    const v1::Record& record = records.tasks[position];
    // A model's winner is no more than a choice among its parts' results.
    if (!IsVerified(record.task()) || record.work().has_model()) continue;
    by_device[record.task().device().kind()].push_back(position);
  }
  if (by_device.empty()) throw InputError("{} has no verified winner", options.input.string());

  std::vector<Finding> findings;
  for (const auto& [kind, positions] : by_device) {
    const Remeasured now =
        Remeasure(session, InputOf(options, records, positions), records.job.options(),
                  records.tasks[positions.front()].task(), options.tuning.device());
    if (std::cmp_not_equal(now.job.tasks_size(), positions.size())) {
      throw InputError("{} lists the same work twice", options.input.string());
    }
    for (int index = 0; index < now.job.tasks_size(); ++index) {
      findings.push_back(
          Judge(records.tasks[positions[index]].task(), now, index, options.max_regression));
    }
  }
  const bool all_hold = std::ranges::all_of(findings, &std::string::empty, &Finding::problem);
  Print(options.json ? FindingsJson(findings, all_hold) : RenderFindings(findings));
  return all_hold ? kExitSuccess : kExitFailure;
}

}  // namespace tuner
