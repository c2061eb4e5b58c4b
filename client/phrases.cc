#include "client/phrases.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <vector>

#include "client/figures.h"
#include "common/data/names.h"

namespace tuner {
namespace {

using Outcomes = std::map<std::string, uint64_t>;

std::string DescribeOutcomes(Outcomes outcomes) {
  outcomes.erase(Name(v1::OUTCOME_OK));
  std::vector<std::pair<std::string, uint64_t>> failures(outcomes.begin(), outcomes.end());
  std::ranges::stable_sort(failures, std::greater(), [](const auto& kind) { return kind.second; });
  std::vector<std::string> parts;
  for (const auto& [name, count] : failures) {
    if (count > 0) parts.push_back(fmt::format("{} {}", count, name));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace

std::string FormatTime(std::optional<double> microseconds) {
  if (!microseconds || *microseconds <= 0) return "";
  if (*microseconds < 1e3) return FormatFigure(microseconds) + " us";
  if (*microseconds < 1e6) return FormatFigure(*microseconds / 1e3) + " ms";
  return FormatFigure(*microseconds / 1e6) + " s";
}

std::string FormatDuration(double seconds) {
  const auto whole = static_cast<uint64_t>(seconds);
  if (whole < 120) return fmt::format("{:.1f} s", seconds);
  if (whole < 7200) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

std::string FormatFigure(std::optional<double> figure) {
  if (!figure) return "";
  return fmt::format("{:.{}f}", *figure, (*figure < 100) + (*figure < 10) + (*figure < 1));
}

std::string FormatSpeedup(std::optional<double> speedup) {
  return speedup ? fmt::format("{:.2f}x", *speedup) : "";
}

std::string Count(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string DescribeFailures(const v1::TaskStatus& task) {
  return DescribeOutcomes({task.outcomes().begin(), task.outcomes().end()});
}

std::string DescribeFailures(const v1::JobStatus& job) {
  Outcomes outcomes;
  for (const v1::TaskStatus& task : job.tasks()) {
    for (const auto& [name, count] : task.outcomes()) outcomes[name] += count;
  }
  return DescribeOutcomes(outcomes);
}

std::string DescribeDevice(const v1::DeviceProfile& profile) {
  std::vector<std::string> facts;
  if (profile.arch() != profile.name()) facts.push_back(profile.arch());
  if (profile.compute_units() > 0) facts.push_back(Count(profile.compute_units(), "compute unit"));
  if (facts.empty()) return profile.name();
  return fmt::format("{} ({})", profile.name(), fmt::join(facts, ", "));
}

std::string DescribeConditions(const v1::TaskStatus& task) {
  return fmt::format("timed {} on {}, with {}", Name(task.timing()),
                     DescribeDevice(task.device().profile()), task.device().toolchain());
}

std::string DescribeJob(const v1::JobStatus& job) {
  std::string text =
      fmt::format("job {} ({}) {}: {} in {}", job.id(), job.name(), Name(job.state()),
                  Count(Trials(job), "trial"), FormatDuration(job.seconds()));
  if (job.tasks_size() > 1) {
    const auto done = std::ranges::count(job.tasks(), v1::STATE_DONE, &v1::TaskStatus::state);
    text += fmt::format(", {} of {} tasks done", done, job.tasks_size());
  }
  return text;
}

}  // namespace tuner
