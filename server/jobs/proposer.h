#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "server/jobs/journal.h"

namespace tuner {

// When a task's search ends of its own accord.
struct Quota {
  size_t own = SIZE_MAX;
  size_t library = SIZE_MAX;
  // Whether our own kernels also stop when their progress has.
  bool until_converged = false;
};

// Chooses a task's next trial: a point of its space, by the job's policy, or the next solution that
// a library offers. Each side is searched for its own sake, since both sides' best are kept.
class Proposer {
 public:
  Proposer(const Journal& journal, const Quota& quota, const std::vector<History>& priors);

  // Null if our own kernels are not searched.
  Policy* policy() { return policy_.get(); }
  // One library's, with its favourites first.
  void Offered(const std::vector<Candidate>& solutions);

  // Each candidate that is chosen, here or not, is under way until it is settled.
  void Claim(const Candidate& candidate);
  void Settle(const Candidate& candidate);

  // The time that the next trial is expected to save. Nothing if neither side wants one.
  std::optional<double> Gain() const;
  // Needs some gain. It may still find nothing, and then has less to gain.
  std::optional<Candidate> Propose();

 private:
  std::optional<double> OwnGain() const;
  std::optional<double> LibraryGain() const;
  bool HasStalled(Ledger::Side side) const;

  const Journal& journal_;
  const Quota quota_;
  std::unique_ptr<Policy> policy_;
  bool is_exhausted_ = false;
  // By the library's own rank, so that several libraries take turns.
  std::multimap<size_t, Candidate> solutions_;
  std::set<Candidate> under_way_;
  int own_under_way_ = 0;
};

}  // namespace tuner
