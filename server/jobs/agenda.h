#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>

#include "server/jobs/task_run.h"

namespace tuner {

// Which of a job's tasks goes next on each kind of device, and their totals. No question takes
// longer for a job of thousands of tasks. Tasks are named by position, and among equals the lowest
// goes first. Each change to a task must be followed by Update.
class Agenda {
 public:
  // A lower `turn` goes before any gain.
  void Add(int position, TaskRun& task, const std::string& kind, int turn);
  void Update(int position);
  // For a task that has ended and been updated. What it spent stays in the total.
  void Remove(int position) { entries_.erase(position); }
  void CountSpent(uint64_t trials) { spent_ += trials; }

  // A task that owes work, and the one with most to gain from a new trial.
  std::optional<int> Owing(const std::string& kind) const;
  std::optional<int> MostPromising(const std::string& kind) const;

  // How many want new trials, on any kind of device. If some do, the one with least to gain.
  size_t searching() const;
  int LeastPromising() const;

  uint64_t spent() const { return spent_; }
  uint64_t pending() const { return pending_; }

 private:
  // The turn, the gain negated, and the position.
  using Rank = std::tuple<int, double, int>;
  struct Lane {
    std::set<int> owing;
    std::set<Rank> gaining;
  };
  // With what the task last added to the lanes and the totals.
  struct Entry {
    TaskRun& task;
    Lane& lane;
    int turn;
    std::optional<double> gain;
    uint64_t spent = 0;
    uint64_t pending = 0;
  };

  const Lane& LaneOf(const std::string& kind) const;

  std::map<std::string, Lane> lanes_;
  std::map<int, Entry> entries_;
  uint64_t spent_ = 0;
  uint64_t pending_ = 0;
};

}  // namespace tuner
