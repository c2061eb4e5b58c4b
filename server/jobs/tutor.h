#pragma once

#include <map>
#include <string>
#include <vector>

#include "server/jobs/task_run.h"

namespace tuner {

// Gives each task of one job the records of its nearest relatives: stored ones, and others of the
// job as their results come.
class Tutor {
 public:
  // With `fresh`, it passes on nothing from other jobs.
  Tutor(Store& store, uint64_t job, bool fresh) : store_(store), job_(job), fresh_(fresh) {}

  // Every task is enrolled before any is introduced.
  void Enrol(TaskRun& task);
  void Introduce(TaskRun& task);
  // To be called after each of the task's trials.
  void NoteTrial(const TaskRun& task);

 private:
  struct Kin {
    std::vector<const TaskRun*> members;
    std::vector<const v1::Lineage*> lineages;
    std::vector<Store::Relative> stored;
    std::vector<const v1::Lineage*> stored_lineages;
  };

  Store& store_;
  const uint64_t job_;
  const bool fresh_;
  std::map<std::string, Kin> families_;
  // For each task, those that learn from it.
  std::multimap<const TaskRun*, TaskRun*> pupils_;
};

}  // namespace tuner
