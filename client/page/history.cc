#include "client/page/history.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "common/data/names.h"

namespace tuner {
namespace {

constexpr size_t kLeaders = 5;
constexpr size_t kLikenessLength = 120;

std::string TextOf(const v1::Scalar& value) {
  return value.has_integer() ? fmt::to_string(value.integer())
         : value.has_real()  ? fmt::to_string(value.real())
                             : value.text();
}

// The start of a message, without the words that hold an index, an address or a value.
std::string Likeness(std::string_view message) {
  std::string likeness;
  for (size_t start = 0; start < message.size() && likeness.size() < kLikenessLength;) {
    const std::string_view word = message.substr(start, message.find(' ', start) - start);
    if (word.find_first_of("0123456789") == std::string_view::npos) likeness += word;
    start += word.size() + 1;
  }
  return likeness;
}

}  // namespace

JobHistory::JobHistory(const v1::JobStatus& job) : tasks_(job.tasks_size()) {
  for (size_t position = 0; position < tasks_.size(); ++position) {
    positions_[job.tasks(static_cast<int>(position)).name()] = position;
  }
}

void JobHistory::Add(const v1::Trial& trial) {
  const uint64_t number = ++count_;
  const v1::Verdict& verdict = trial.verdict();
  if (verdict.outcome() != v1::OUTCOME_OK) {
    Failure& failure = failures_[verdict.outcome()][Likeness(verdict.detail())];
    if (failure.count == 0) failure = {.first_number = number, .first = trial};
    ++failure.count;
    return;
  }
  const auto position = positions_.find(trial.task());
  const double time_us = verdict.time_us();
  if (position == positions_.end() || !(time_us > 0)) return;
  Task& task = tasks_[position->second];
  task.passes.push_back({number, trial.at_seconds(), time_us});
  if (task.leaders.size() < kLeaders || time_us < task.leaders.rbegin()->first) {
    task.leaders.emplace(time_us, std::pair(number, Describe(trial.config())));
    if (task.leaders.size() > kLeaders) task.leaders.erase(std::prev(task.leaders.end()));
  }
  const double cost = std::log(time_us);
  for (const v1::Configuration::Setting& setting : trial.config().settings()) {
    Level& level = task.parameters[setting.name()][TextOf(setting.value())];
    level.best_us = level.count == 0 ? time_us : std::min(level.best_us, time_us);
    level.count += 1;
    level.sum += cost;
    level.squares += cost * cost;
  }
}

std::vector<Influence> Influences(const JobHistory::Task& task) {
  std::vector<Influence> influences;
  for (const auto& [name, levels] : task.parameters) {
    JobHistory::Level all;
    double explained = 0;
    for (const auto& [value, level] : levels) {
      all.count += level.count;
      all.sum += level.sum;
      all.squares += level.squares;
      explained += level.sum * level.sum / level.count;
    }
    const auto values = static_cast<double>(levels.size());
    const double total = all.squares - all.sum * all.sum / all.count;
    if (values < 2 || all.count <= values || total < 1e-9) continue;
    // Adjusted for the number of values, since with enough of them anything explains everything.
    const double left = (all.squares - explained) / (all.count - values);
    const double share = std::max(0.0, 1 - left / (total / (all.count - 1)));
    const auto best = std::ranges::min_element(
        levels, {}, [](const auto& entry) { return entry.second.best_us; });
    influences.push_back({name, share, best->first});
  }
  std::ranges::stable_sort(influences, std::greater(), &Influence::share);
  return influences;
}

}  // namespace tuner
