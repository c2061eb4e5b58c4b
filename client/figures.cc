#include "client/figures.h"

#include <algorithm>

namespace tuner {
namespace {

std::optional<double> Ratio(std::optional<double> above, std::optional<double> below) {
  if (!above || !below || *above <= 0 || *below <= 0) return std::nullopt;
  return *above / *below;
}

// `figure` is 0 for a task that lacks it.
template <typename Figure>
std::optional<double> WeightedSum(const v1::JobStatus& job, Figure figure) {
  std::optional<double> sum;
  const bool has_model = !job.tasks().empty() && IsModel(*job.tasks().rbegin());
  for (const v1::TaskStatus& task : job.tasks()) {
    if (has_model && !IsModel(task)) continue;
    if (figure(task) <= 0) return std::nullopt;
    sum = sum.value_or(0) + task.weight() * figure(task);
  }
  return sum;
}

}  // namespace

bool IsVerified(const v1::TaskStatus& task) {
  return task.state() == v1::STATE_DONE && task.has_best();
}

bool IsVerified(const v1::JobStatus& job) {
  return job.state() == v1::STATE_DONE &&
         std::ranges::all_of(job.tasks(), [](const auto& task) { return IsVerified(task); });
}

std::optional<double> Gflops(const v1::TaskStatus& task) {
  return Ratio(task.flops() / 1e3, task.best().time_us());
}

std::optional<double> Speedup(const v1::TaskStatus& task) {
  return IsVerified(task) ? Ratio(task.baseline().time_us(), task.best().time_us()) : std::nullopt;
}

uint64_t Trials(const v1::JobStatus& job) {
  uint64_t trials = 0;
  for (const v1::TaskStatus& task : job.tasks()) trials += task.trials();
  return trials;
}

bool IsModel(const v1::TaskStatus& task) { return task.baseline().config().family() == "model"; }

std::optional<double> SkippedShare(const v1::JobStatus& job) {
  double skipped = 0;
  for (const v1::Skipped& line : job.skipped()) skipped += line.flops();
  const auto tuned = WeightedSum(job, [](auto& task) { return task.flops(); });
  return tuned ? Ratio(skipped, skipped + *tuned) : std::nullopt;
}

Total WeightedTotal(const v1::JobStatus& job) {
  const auto baseline = WeightedSum(job, [](auto& task) { return task.baseline().time_us(); });
  const auto best =
      WeightedSum(job, [](auto& task) { return IsVerified(task) ? task.best().time_us() : 0; });
  const auto kiloflops = WeightedSum(job, [](auto& task) { return task.flops() / 1e3; });
  const auto side = [&](const v1::Timed& (v1::TaskStatus::*best_of)() const) {
    const auto competed = [&](const auto& task) { return (task.*best_of)().has_config(); };
    if (!best || IsModel(*job.tasks().rbegin()) || std::ranges::none_of(job.tasks(), competed)) {
      return std::optional<double>();
    }
    return WeightedSum(job, [&](auto& task) {
      return (competed(task) ? (task.*best_of)() : task.baseline()).time_us();
    });
  };
  return {baseline,
          best,
          side(&v1::TaskStatus::library_best),
          side(&v1::TaskStatus::own_best),
          Ratio(baseline, best),
          Ratio(kiloflops, best)};
}

}  // namespace tuner
