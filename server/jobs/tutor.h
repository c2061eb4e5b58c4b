#pragma once

#include <map>
#include <string>
#include <vector>

#include "server/jobs/search_run.h"

namespace tuner {

// Gives each search of one job the records of its nearest relatives: stored ones, and others of the
// job as their results come.
class Tutor {
 public:
  // With `fresh`, it passes on nothing from other jobs.
  Tutor(Store& store, uint64_t job, bool fresh) : store_(store), job_(job), fresh_(fresh) {}

  // A search learns from those that were enrolled before it is introduced.
  void Enrol(SearchRun& task);
  void Introduce(SearchRun& task);
  // To be called after each of its trials.
  void NoteTrial(const SearchRun& task);
  // Before it is destroyed. Later ones find its records in the store.
  void Retire(const SearchRun& task);

 private:
  struct Kin {
    std::vector<const SearchRun*> members;
    std::vector<Store::Relative> stored;
    bool has_other_jobs = false;
  };

  Store& store_;
  const uint64_t job_;
  const bool fresh_;
  std::map<std::string, Kin> families_;
  // For each search, those that learn from it.
  std::multimap<const SearchRun*, SearchRun*> pupils_;
};

}  // namespace tuner
