#include "client/page/page.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "client/figures.h"
#include "client/page/chart.h"
#include "client/phrases.h"
#include "common/base/version.h"
#include "common/data/names.h"

namespace tuner {
namespace {

constexpr std::string_view kStyle =
#include "client/page/page.css.inc"
    ;

// These bound the page's size, whatever the job's.
constexpr size_t kMostRows = 500;
constexpr size_t kMostSections = 20;
constexpr size_t kMostMessages = 5;

// The tasks that take the most time come first.
std::vector<int> Order(const v1::JobStatus& job) {
  std::vector<int> order(job.tasks_size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int position) {
    return job.tasks(position).weight() * job.tasks(position).baseline().time_us();
  });
  return order;
}

Markup Heading(const v1::JobStatus& job) {
  std::set<std::string> conditions;
  for (const v1::TaskStatus& task : job.tasks()) {
    if (task.has_device()) conditions.insert(DescribeConditions(task));
  }
  Markup heading = Html("<h1>{}</h1><p>{}<br>{}</p>", job.name(), DescribeJob(job),
                        fmt::to_string(fmt::join(conditions, "; ")));
  if (!job.message().empty()) heading += Html("<pre>{}</pre>", job.message());
  if (const Total total = WeightedTotal(job); total.speedup) {
    heading +=
        Html(R"(<p class="headline"><b>{}</b> from {} to {}</p>)", FormatSpeedup(total.speedup),
             FormatTime(total.baseline_us), FormatTime(total.best_us));
  }
  return heading;
}

Markup Speedups(const v1::JobStatus& job, std::span<const int> order) {
  const std::span shown = order.first(std::min(order.size(), kMostRows));
  double most = 1;
  for (const int position : shown) most = std::max(most, Speedup(job.tasks(position)).value_or(0));
  Markup rows;
  for (const int position : shown) {
    const v1::TaskStatus& task = job.tasks(position);
    const std::string unfinished = task.state() == v1::STATE_FAILED ? "failed" : "unfinished";
    rows += Html(R"(<tr><th>{}<td class="extra">{:.6g}<td class="extra">{}<td>{} <small>{}</small>)"
                 R"(<td>{}<td>{}<td class="plot">{})",
                 task.name(), task.weight(), task.trials(), FormatTime(task.baseline().time_us()),
                 task.baseline_name(),
                 IsVerified(task) ? FormatTime(task.best().time_us()) : unfinished,
                 FormatSpeedup(Speedup(task)), Bar(Speedup(task).value_or(0) / most));
  }
  return Html(R"(<h2>Speed-up by task</h2><p>{}</p><div class="scroll"><table><thead><tr><th>Task)"
              R"(<td class="extra">Weight<td class="extra">Trials<td>Baseline<td>Best<td>Speed-up)"
              R"(<td class="plot"><tbody>{}</table></div>)",
              shown.size() < order.size()
                  ? fmt::format("The {} of {} that take the most time.", shown.size(), order.size())
                  : "",
              rows);
}

// The weighted sum of each task's best so far, which is its baseline until something beats that.
Markup TotalProgress(const v1::JobStatus& job, const JobHistory& history) {
  std::multimap<double, double> gains;
  double total_us = 0;
  for (int position = 0; position < job.tasks_size(); ++position) {
    const v1::TaskStatus& task = job.tasks(position);
    if (IsModel(task)) continue;
    double best_us = task.baseline().time_us();
    total_us += task.weight() * best_us;
    for (const JobHistory::Pass& pass : history.tasks()[position].passes) {
      if (pass.time_us >= best_us) continue;
      gains.emplace(pass.at_seconds, task.weight() * (best_us - pass.time_us));
      best_us = pass.time_us;
    }
  }
  if (job.tasks_size() < 2 || total_us <= 0) return {};
  std::vector<JobHistory::Pass> totals = {{0, 0, total_us}};
  for (const auto& [at, gain] : gains) totals.push_back({0, at, totals.back().time_us - gain});
  return Html("<h2>All tasks' weighted time, against wall time</h2>{}",
              ProgressChart(totals, total_us, job.seconds()));
}

Markup Parameters(const JobHistory::Task& task) {
  Markup rows;
  for (const Influence& influence : Influences(task)) {
    rows += Html(R"(<tr><th>{}<td>{}<td>{:.0f}%<td class="plot">{})", influence.parameter,
                 influence.best_value, 100 * influence.share, Bar(influence.share));
  }
  if (rows.html.empty()) return Html("<p>Too few trials to say which parameters mattered.</p>");
  return Html(
      "<table><thead><tr><th>Parameter<td>In the fastest trial<td>Variation explained"
      R"(<td class="plot"><tbody>{}</table>)",
      rows);
}

Markup Section(const v1::JobStatus& job, const v1::TaskStatus& status, const JobHistory::Task& task,
               bool is_open) {
  Markup body;
  if (!status.message().empty()) body += Html("<pre>{}</pre>", status.message());
  for (const std::string& note : status.notes()) body += Html("<p>{}</p>", note);
  if (IsVerified(status)) {
    body += Html("<p>Winner, from {}: <code>{}</code></p>", status.best().config().family(),
                 Describe(status.best().config()));
  }
  if (!task.passes.empty()) {
    Markup leaders;
    for (const auto& [time_us, trial] : task.leaders) {
      leaders += Html("<tr><td>{}<td>{}<th><code>{}</code>", trial.first, FormatTime(time_us),
                      trial.second);
    }
    body += Html("{}{}<table><thead><tr><td>Trial<td>Time<th>The fastest trials<tbody>{}</table>",
                 ProgressChart(task.passes, status.baseline().time_us(), job.seconds()),
                 Parameters(task), leaders);
  }
  return Html("<details{}><summary>{}</summary>{}</details>", is_open ? " open" : "", status.name(),
              body);
}

Markup Failures(const JobHistory& history, const std::string& rerun) {
  Markup text = Html("<h2>Failures</h2>");
  if (history.failures().empty()) text += Html("<p>No trial failed.</p>");
  for (const auto& [outcome, kinds] : history.failures()) {
    std::vector<const JobHistory::Failure*> commonest;
    uint64_t count = 0;
    for (const auto& [likeness, failure] : kinds) {
      commonest.push_back(&failure);
      count += failure.count;
    }
    std::ranges::stable_sort(commonest, std::greater(), &JobHistory::Failure::count);
    commonest.resize(std::min(commonest.size(), kMostMessages));
    text += Html("<h3>{}: {}</h3>", Name(outcome), Count(count, "trial"));
    for (const JobHistory::Failure* failure : commonest) {
      text += Html(
          "<p>{} like this one, of {} with <code>{}</code></p><pre>{}</pre>"
          R"(<pre class="command">{} {}</pre>)",
          failure->count, failure->first.task(), Describe(failure->first.config()),
          failure->first.verdict().detail(), rerun, failure->first_number);
    }
  }
  return text;
}

Markup Skipped(const v1::JobStatus& job) {
  if (job.skipped().empty()) return {};
  Markup items;
  for (int index = 0; index < std::min<int>(job.skipped_size(), kMostRows); ++index) {
    items += Html("<li>{}: {}", job.skipped(index).where(), job.skipped(index).reason());
  }
  return Html("<h2>Skipped input</h2><ul>{}</ul>", items);
}

}  // namespace

std::string RenderPage(const v1::JobStatus& job, const JobHistory& history,
                       const std::string& rerun) {
  const std::vector<int> order = Order(job);
  Markup body = Heading(job);
  body += Speedups(job, order);
  body += TotalProgress(job, history);
  body += Html(
      "<h2>The search</h2><p>Each dot is a trial that passed, the line is the best time so far, "
      "and the dashes are the baseline. A parameter's figure is the share of the variation in "
      "these trials' times that it explains alone. Point at a dot for its trial's number. This "
      R"(runs any trial again, and keeps its source and assembly:</p><pre class="command">{} TRIAL</pre>)",
      rerun);
  for (size_t rank = 0; rank < std::min(order.size(), kMostSections); ++rank) {
    body += Section(job, job.tasks(order[rank]), history.tasks()[order[rank]], rank == 0);
  }
  body += Failures(history, rerun);
  body += Skipped(job);
  return Html(R"(<!DOCTYPE html><html lang="en"><meta charset="utf-8">)"
              R"(<meta name="viewport" content="width=device-width, initial-scale=1">)"
              R"(<meta http-equiv="Content-Security-Policy" )"
              R"(content="default-src 'none'; style-src 'unsafe-inline'">)"
              "<title>Job {}: {}</title><style>{}</style>\n<main>{}</main>"
              "<footer>tunectl {}</footer></html>\n",
              job.id(), job.name(), Markup{std::string(kStyle)}, body, kVersion)
      .html;
}

}  // namespace tuner
