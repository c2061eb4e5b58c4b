#include "client/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "client/figures.h"
#include "client/phrases.h"
#include "client/table.h"
#include "client/terminal.h"
#include "common/data/names.h"

namespace tuner {
namespace {

constexpr int kSkippedShown = 20;
constexpr size_t kMostTasksShown = 200;
constexpr size_t kTasksShownOfMany = 30;

std::string Remarks(const v1::TaskStatus& task) {
  std::string text;
  if (task.state() == v1::STATE_FAILED) text += "failed: " + task.message() + "\n";
  if (task.has_best() && !IsVerified(task)) {
    text += fmt::format("leader, not verified: {} with {}\n", FormatTime(task.best().time_us()),
                        Describe(task.best().config()));
  }
  if (const std::string failures = DescribeFailures(task); !failures.empty()) {
    text += "rejected: " + failures + "\n";
  }
  if (task.reused_trials() > 0) {
    text += fmt::format("continues {} of earlier jobs\n", Count(task.reused_trials(), "trial"));
  }
  for (const std::string& note : task.notes()) text += "note: " + note + "\n";
  return text;
}

// A log has thousands of tasks. Of those, the ones that failed and then those that take most time.
std::vector<const v1::TaskStatus*> TasksToShow(const v1::JobStatus& job) {
  std::vector<const v1::TaskStatus*> tasks;
  for (const v1::TaskStatus& task : job.tasks()) tasks.push_back(&task);
  if (tasks.size() <= kMostTasksShown) return tasks;
  std::ranges::stable_sort(tasks, std::greater(), [](const v1::TaskStatus* task) {
    return std::pair(task->state() == v1::STATE_FAILED,
                     task->weight() * task->baseline().time_us());
  });
  tasks.resize(kTasksShownOfMany);
  return tasks;
}

std::string DescribeWinner(const v1::TaskStatus& task) {
  const v1::Configuration& config = task.best().config();
  if (IsModel(task)) return "";
  if (!task.has_library_best() || config.family() != task.library_best().config().family()) {
    return Describe(config);
  }
  const std::string& solution = config.settings(0).value().text();
  return fmt::format("{} wins, with {}", config.family(),
                     solution.empty() ? "its default" : "solution " + solution);
}

std::string RenderTasks(const v1::JobStatus& job) {
  const bool weighted =
      job.tasks_size() > 1 || (!job.tasks().empty() && job.tasks(0).weight() != 1);
  Table table({"TASK", ">WEIGHT", ">TRIALS", ">BASELINE", ">BEST", ">SPEED-UP", ">GFLOPS",
               ">LIBRARY'S BEST", ">OUR BEST", "CONFIGURATION"});
  const std::vector<const v1::TaskStatus*> shown = TasksToShow(job);
  for (const v1::TaskStatus* pointer : shown) {
    const v1::TaskStatus& task = *pointer;
    std::vector<std::string> cells = {task.name(), weighted ? fmt::to_string(task.weight()) : "",
                                      fmt::to_string(task.trials()),
                                      FormatTime(task.baseline().time_us())};
    if (IsVerified(task)) {
      cells.insert(cells.end(),
                   {FormatTime(task.best().time_us()), FormatSpeedup(Speedup(task)),
                    FormatFigure(Gflops(task)), FormatTime(task.library_best().time_us()),
                    FormatTime(task.own_best().time_us()), DescribeWinner(task)});
    } else {
      cells.emplace_back(task.state() == v1::STATE_FAILED ? "failed" : "unfinished");
    }
    table.Add(cells, Remarks(task));
  }
  if (const size_t hidden = job.tasks_size() - shown.size(); hidden > 0) {
    table.Add({fmt::format("and {} more, which --json lists", hidden)});
  }
  if (weighted && !IsModel(*job.tasks().rbegin())) {
    const Total total = WeightedTotal(job);
    table.Add({"weighted total", "", fmt::to_string(Trials(job)), FormatTime(total.baseline_us),
               FormatTime(total.best_us), FormatSpeedup(total.speedup), FormatFigure(total.gflops),
               FormatTime(total.library_us), FormatTime(total.own_us)});
  }
  return table.Render();
}

}  // namespace

std::string RenderResults(const v1::JobStatus& job) {
  std::set<std::string> conditions;
  for (const v1::TaskStatus& task : job.tasks()) {
    if (!task.has_device()) continue;
    conditions.insert(DescribeConditions(task));
    for (const v1::Library& library : task.device().libraries()) {
      if (library.name() != task.baseline_name()) continue;
      conditions.insert(fmt::format("with the default choice of {} {} as a baseline",
                                    library.name(), library.version()));
    }
  }
  std::string text = Printable(DescribeJob(job)) + "\n" + PrintableLines(job.message());
  for (const std::string& condition : conditions) text += Printable(condition) + "\n";
  text += "\n" + RenderTasks(job) + RenderSkipped(job.skipped());
  if (const auto share = SkippedShare(job)) {
    text += fmt::format("  That is {:.3g}% of the logged operations.\n", 100 * *share);
  }
  return text;
}

std::string RenderSkipped(const google::protobuf::RepeatedPtrField<v1::Skipped>& skipped) {
  if (skipped.empty()) return "";
  std::string text = "\nSkipped:\n";
  for (int index = 0; index < std::min(skipped.size(), kSkippedShown); ++index) {
    text += Printable(fmt::format("  {}: {}", skipped[index].where(), skipped[index].reason()));
    text += "\n";
  }
  if (skipped.size() > kSkippedShown) {
    text += fmt::format("  and {} more, which --json lists\n", skipped.size() - kSkippedShown);
  }
  return text;
}

std::string RenderWorker(const v1::WorkerStatus& worker) {
  std::vector<std::string> backends;
  for (const int backend : worker.compiles_for()) {
    backends.push_back(Name(static_cast<v1::Backend>(backend)));
  }
  std::string details =
      fmt::format("{}, for: {}\n{} in hand, {} completed\n", Count(worker.compilers(), "compiler"),
                  fmt::join(backends, ", "), Count(worker.leases(), "lease"), worker.completed());
  for (const v1::WorkerStatus::Device& device : worker.devices()) {
    details += fmt::format("{}: {}, with {}\n", device.info().id(),
                           DescribeDevice(device.info().profile()), device.info().toolchain());
    for (const v1::Library& library : device.info().libraries()) {
      details += fmt::format("  {} {}\n", library.name(), library.version());
    }
    if (!device.broken().empty()) details += "  broken: " + device.broken() + "\n";
    if (!device.occupied().empty()) details += "  " + device.occupied() + "\n";
  }
  for (const std::string& line : worker.confinement()) details += "sandbox: " + line + "\n";
  for (const std::string& note : worker.notes()) details += "note: " + note + "\n";
  return Printable(fmt::format("worker {} (version {}, process {})", worker.name(),
                               worker.version(), worker.pid())) +
         "\n" + PrintableLines(details, "  ");
}

}  // namespace tuner
