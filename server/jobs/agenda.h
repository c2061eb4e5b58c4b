#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>

#include "server/jobs/task_run.h"

namespace tuner {

// Which of a job's tasks goes next on each kind of device, and their totals. No question takes
// longer for a job of thousands of tasks. Each change to a task must be followed by Update.
class Agenda {
 public:
  // Among equals, the task that was added first goes first.
  void Add(TaskRun& task, const std::string& kind);
  void Update(TaskRun& task);

  // Null if there is none: a task that owes work, and the one with most to gain from a new trial.
  TaskRun* Owing(const std::string& kind) const;
  TaskRun* MostPromising(const std::string& kind) const;

  // How many want new trials, on any kind of device. If some do, the one with least to gain.
  size_t searching() const;
  TaskRun& LeastPromising() const;

  bool IsRunning(const std::string& kind) const { return LaneOf(kind).running > 0; }
  bool is_running() const { return running_ > 0; }
  uint64_t spent() const { return spent_; }
  uint64_t pending() const { return pending_; }

 private:
  struct Lane {
    uint64_t running = 0;
    // By order.
    std::map<size_t, TaskRun*> owing;
    // By falling gain, then by order.
    std::map<std::pair<double, size_t>, TaskRun*> gaining;
  };
  // What a task last added to the lanes and the totals.
  struct Entry {
    size_t order;
    Lane& lane;
    std::optional<double> gain;
    bool running = false;
    uint64_t spent = 0;
    uint64_t pending = 0;
  };

  const Lane& LaneOf(const std::string& kind) const;

  std::map<std::string, Lane> lanes_;
  std::unordered_map<const TaskRun*, Entry> entries_;
  uint64_t running_ = 0;
  uint64_t spent_ = 0;
  uint64_t pending_ = 0;
};

}  // namespace tuner
