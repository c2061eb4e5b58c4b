#pragma once

#include <optional>
#include <vector>

#include "server/jobs/journal.h"
#include "server/jobs/playoff.h"

namespace tuner {

// Holds one task's playoffs, one at a time, and writes what they show into its journal.
class Referee {
 public:
  explicit Referee(Journal& journal) : journal_(journal) {}

  bool is_leased() const { return is_leased_; }
  // How often a playoff was declined, and how often one came back with no result for any reason.
  int declines() const { return declines_; }
  int setbacks() const { return setbacks_; }

  // The one to beat goes first. Nothing if one cannot be built, which is then out.
  std::optional<Offer> Call(const std::vector<Candidate>& line_up, bool brief);
  // Whether it is the last playoff called, and has had no result.
  bool Awaits(const v1::Ticket& ticket) const;
  void Return();
  // Those that passed, in their order. Nothing if the playoff has to be called again, or the task
  // has failed. Throws an Error if the job cannot go on.
  std::optional<std::vector<Standing>> Record(const v1::Ticket& ticket,
                                              const v1::LeaseResult& result,
                                              const v1::Trial& trial);

  // Ends the task with the result of its last playoff, and returns the winner. Returns nothing, and
  // does nothing, unless the baseline took part and somebody passed.
  std::optional<Candidate> Conclude(std::vector<Standing> standings, bool brief);

 private:
  void RecordFailure(const Candidate& candidate, const v1::LeaseResult::Failed& failed,
                     const v1::Trial& trial);
  std::vector<Standing> Admit(const v1::Ticket& ticket, const v1::LeaseResult::Passed& passed,
                              const v1::Trial& trial);
  v1::Timed Timed(const Standing& standing) const;

  Journal& journal_;
  std::vector<Candidate> awaited_;
  bool is_leased_ = false;
  int declines_ = 0;
  int setbacks_ = 0;
  int baseline_timeouts_ = 0;
};

}  // namespace tuner
