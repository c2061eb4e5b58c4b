#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "server/search/budget.h"
#include "server/search/policy.h"
#include "tuner/v1/program.pb.h"

namespace tuner {

// What is known of each configuration that one search has tried. A failure is final: a later pass
// never erases it.
class Ledger {
 public:
  struct Entry {
    // Its row in the store, and whether this job ran it or an earlier one.
    int64_t trial;
    bool is_own;
    v1::Outcome outcome;
    double time_us;
  };

  void Add(const Config& config, const Entry& entry);
  void Disqualify(const Config& config, v1::Outcome outcome);

  const Entry* Find(const Config& config) const;
  // Nothing unless it passed.
  std::optional<double> TimeOf(const Config& config) const;
  // The fastest that passed, fastest first.
  std::vector<Config> Leaders(size_t count) const;

  size_t size() const { return entries_.size(); }
  size_t own_trials() const { return own_trials_; }
  const std::map<v1::Outcome, uint64_t>& own_outcomes() const { return own_outcomes_; }
  const Progress& progress() const { return progress_; }

  History ToHistory(const Space& space) const;

 private:
  std::map<Config, Entry> entries_;
  std::set<std::pair<double, const Config*>> passed_;
  size_t own_trials_ = 0;
  std::map<v1::Outcome, uint64_t> own_outcomes_;
  Progress progress_;
};

}  // namespace tuner
