#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "server/jobs/candidate.h"
#include "server/search/budget.h"
#include "server/search/policy.h"
#include "tuner/v1/program.pb.h"

namespace tuner {

// What is known of each candidate that one search has tried. A failure is final: a later pass never
// erases it.
class Ledger {
 public:
  struct Entry {
    // Its row in the store, and whether this job ran it or an earlier one.
    int64_t trial;
    bool is_own;
    v1::Outcome outcome;
    double time_us;
  };
  // Which candidates a question is about: our own kernels, or the libraries' solutions.
  enum class Side { kOwn, kLibrary };
  static Side SideOf(const Candidate& candidate) {
    return candidate.is_own() ? Side::kOwn : Side::kLibrary;
  }

  void Add(const Candidate& candidate, const Entry& entry);
  void Disqualify(const Candidate& candidate, v1::Outcome outcome);

  const Entry* Find(const Candidate& candidate) const;
  // Nothing unless it passed.
  std::optional<double> TimeOf(const Candidate& candidate) const;
  // The fastest that passed, fastest first.
  std::vector<Candidate> Leaders(Side side, size_t count) const;
  std::optional<Candidate> LeaderOf(const std::string& library) const;
  // Of either side.
  std::optional<Candidate> Leader() const;

  size_t size() const { return entries_.size(); }
  size_t own_trials() const { return own_trials_; }
  const std::map<v1::Outcome, uint64_t>& own_outcomes() const { return own_outcomes_; }
  const Progress& progress(Side side) const { return RankingOf(side).progress; }

  // Of the points of `space`.
  History ToHistory(const Space& space) const;

 private:
  struct Ranking {
    // Among equals, the earlier trial comes first.
    std::map<std::pair<double, int64_t>, const Candidate*> passed;
    Progress progress;
  };
  const Ranking& RankingOf(Side side) const { return sides_[static_cast<int>(side)]; }
  Ranking& RankingOf(const Candidate& one) { return sides_[static_cast<int>(SideOf(one))]; }

  std::map<Candidate, Entry> entries_;
  std::array<Ranking, 2> sides_;
  size_t own_trials_ = 0;
  std::map<v1::Outcome, uint64_t> own_outcomes_;
};

}  // namespace tuner
