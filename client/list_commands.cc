// The commands that only read.

#include <fmt/chrono.h>

#include "client/commands.h"
#include "client/figures.h"
#include "client/formats/text.h"
#include "client/json.h"
#include "client/phrases.h"
#include "client/report.h"
#include "client/table.h"
#include "client/terminal.h"
#include "common/data/names.h"

namespace tuner {
namespace {

constexpr size_t kDetailWidth = 160;

// A missing --db is a mistake, but a new user's default database is merely empty.
bool IsUnused(const Options& options) {
  return options.location.IsDefault() && !fs::exists(DefaultDatabase());
}

int PrintList(const Options& options, const std::string& text, std::string_view if_empty) {
  if (!options.json && text.empty()) Tell(if_empty);
  Print(text);
  return kExitSuccess;
}

int ListBestOfJob(const Options& options) {
  const v1::JobStatus job = Session(options.location, Storage::kExisting)->GetJob(*options.job);
  if (options.json) {
    for (const v1::TaskStatus& task : job.tasks()) Print(TaskJson(job.id(), task));
  } else {
    Print(RenderResults(job));
  }
  return IsVerified(job) ? kExitSuccess : kExitFailure;
}

}  // namespace

int ListJobs(const Options& options) {
  Table table({">JOB", "STATE", "SUBMITTED", ">TASKS", ">TRIALS", ">TIME", ">SPEED-UP", "NAME"});
  const auto add = [&](const v1::JobStatus& job) {
    if (options.json) return Print(JobSummaryJson(job));
    table.Add(
        {fmt::to_string(job.id()), Name(job.state()),
         fmt::format("{:%F %R}", fmt::localtime(job.created_unix_seconds())),
         fmt::to_string(job.tasks_size()), fmt::to_string(Trials(job)),
         FormatDuration(job.seconds()), FormatSpeedup(WeightedTotal(job).speedup), job.name()},
        job.waiting_for().empty() ? "" : "waiting for " + job.waiting_for());
  };
  if (!IsUnused(options)) Session(options.location, Storage::kExisting)->ListJobs(add);
  return PrintList(options, table.Render(), "no jobs");
}

int ListTrials(const Options& options) {
  uint64_t number = 0;
  Table table({">TRIAL", "TASK", "OUTCOME", ">TIME", "CONFIGURATION"});
  const Session session(options.location, Storage::kExisting);
  session->ListTrials(*options.job, [&](const v1::TrialPage& page) {
    std::string json;
    for (const v1::Trial& trial : page.trials()) {
      ++number;
      if (options.json) {
        json += TrialJson(number, trial);
        continue;
      }
      const v1::Verdict& verdict = trial.verdict();
      table.Add({fmt::to_string(number), trial.task(), Name(verdict.outcome()),
                 verdict.outcome() == v1::OUTCOME_OK ? FormatTime(verdict.time_us()) : "",
                 Describe(trial.config())},
                Clip(Lines(Trim(verdict.detail(), " \n")).front(), kDetailWidth));
    }
    Print(json);
  });
  return PrintList(options, table.Render(), "no trials");
}

int ListBest(const Options& options) {
  if (options.job) return ListBestOfJob(options);
  Table table(
      {">JOB", "TASK", "DEVICE", "TIMING", ">BEST", ">SPEED-UP", ">GFLOPS", "CONFIGURATION"});
  const auto add = [&](const v1::Winner& winner) {
    const v1::TaskStatus& task = winner.task();
    if (options.json) return Print(TaskJson(winner.job(), task));
    table.Add({fmt::to_string(winner.job()), task.name(), task.device().profile().name(),
               Name(task.timing()), FormatTime(task.best().time_us()), FormatSpeedup(Speedup(task)),
               FormatFigure(Gflops(task)), Describe(task.best().config())});
  };
  if (!IsUnused(options)) Session(options.location, Storage::kExisting)->ListBest(add);
  return PrintList(options, table.Render(), "no verified results");
}

int ListWorkers(const Options& options) {
  v1::WorkerList list;
  if (!IsUnused(options)) list = Session(options.location, Storage::kExisting)->ListWorkers();
  std::string text;
  for (const v1::WorkerStatus& worker : list.workers()) {
    text += options.json ? WorkerJson(worker) : RenderWorker(worker);
  }
  return PrintList(options, text, "no workers");
}

}  // namespace tuner
