#pragma once

#include <optional>

#include "server/jobs/journal.h"

namespace tuner {

// One task of a running job, from its first lease to its result.
class TaskRun {
 public:
  virtual ~TaskRun() = default;

  // Trials that the job's budget has paid for, and those that it is about to.
  virtual size_t spent() const { return 0; }
  virtual size_t pending() const { return 0; }

  // Work that needs no more budget: a default, a lease that came back, or a playoff. Owed may have
  // nothing after all, but has then come nearer to the task's end.
  virtual bool Owes() const = 0;
  virtual std::optional<Offer> Owed() = 0;
  // What a new trial is expected to save of the job's weighted time. Nothing if it wants none.
  virtual std::optional<double> Gain() const { return std::nullopt; }
  virtual std::optional<Offer> Propose() { return std::nullopt; }
  // The budget is spent: trials under way are no longer wanted, but for those that it owes.
  virtual void EndSearch() {}

  virtual bool Wants(const v1::Ticket& ticket) const = 0;
  // These two are for a ticket that it wants. The first takes back a lease that has no result.
  virtual void Return(const v1::Ticket& ticket) = 0;
  // `trial` says where and when it ran. Throws an Error if the job cannot go on.
  virtual void Record(const v1::Ticket& ticket, const v1::LeaseResult& result, v1::Trial trial) = 0;
};

}  // namespace tuner
