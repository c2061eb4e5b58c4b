#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "server/jobs/ledger.h"
#include "server/store/store.h"
#include "server/tasks/task.h"
#include "tuner/v1/lease.pb.h"

namespace tuner {

// A lease without its id and device, and the ticket that it carries.
struct Offer {
  v1::Lease lease;
  v1::Ticket ticket;
};

// One task of a running job, from its baseline through its search to its playoff. It keeps the
// task's TaskStatus, which must outlive it, up to date.
class TaskRun {
 public:
  struct Place {
    uint64_t job;
    int position;
    // Identity(work).
    std::string identity;
  };

  // `status` already names the device.
  TaskRun(Store& store, Place place, Task task, const v1::JobOptions& options,
          v1::TaskStatus& status);

  // Picks up the next part of what the store has of this search, and returns true after the last.
  // The task is not ready before then.
  bool Recall();

  int64_t search() const { return search_; }
  const Family& family() const { return task_.family; }
  const v1::Lineage& lineage() const { return lineage_; }
  const Ledger& ledger() const { return ledger_; }
  Policy& policy() { return *policy_; }
  bool is_running() const { return status_.state() == v1::STATE_RUNNING; }

  // Trials that the job's budget has paid for, and those that it is about to.
  size_t spent() const { return ledger_.size() + abandoned_; }
  size_t pending() const { return pending_.size(); }

  // Work that needs no more budget: the baseline, a lease that came back, or the playoff.
  bool Owes() const;
  std::optional<Offer> Owed();
  // What a new trial is expected to save of the job's weighted time. Nothing if it wants none.
  std::optional<double> Gain() const;
  std::optional<Offer> Propose();
  // The budget is spent: trials under way are no longer wanted, but for the baseline and a stored
  // winner.
  void EndSearch();

  bool Wants(const v1::Ticket& ticket) const;
  // Takes back a lease that has no result.
  void Return(const v1::Ticket& ticket);
  // `trial` says where and when it ran. Throws an Error if the job cannot go on.
  void Record(const v1::Ticket& ticket, const v1::LeaseResult& result, v1::Trial trial);

 private:
  std::string WinnerIdentity() const;
  void Remember(const Config& config, int64_t row, bool is_own, const v1::Verdict& verdict);
  Offer NewOffer(const std::vector<Config>& configs) const;
  std::optional<Offer> OfferTrial(const Config& config);
  std::optional<Offer> OfferPlayoff();
  std::vector<Config> Finalists() const;
  bool SearchIsOver() const;

  void RecordDecline(const v1::Ticket& ticket, const std::string& reason);
  void RecordTrial(const Config& config, const v1::LeaseResult& result, v1::Trial trial);
  void RecordPlayoff(const v1::Ticket& ticket, const v1::LeaseResult& result);
  void FailReference(v1::Outcome outcome, const std::string& detail);
  void Finish(v1::State state, const std::string& message);
  v1::Timed Timed(const Config& config, double time_us) const;
  void Report();

  Store& store_;
  const Place place_;
  Task task_;
  const v1::JobOptions options_;
  v1::TaskStatus& status_;
  std::string key_;
  v1::Lineage lineage_;
  int64_t search_ = 0;
  // The last stored trial that it has picked up.
  int64_t recalled_ = 0;
  bool baseline_is_reference_ = false;

  std::unique_ptr<Policy> policy_;
  Ledger ledger_;
  std::optional<Config> stored_winner_;
  size_t trials_behind_winner_ = 0;

  // Chosen and without a result, with how often each was declined. `unleased_` are among them.
  std::map<Config, int> pending_;
  std::deque<Config> unleased_;
  size_t abandoned_ = 0;
  bool exhausted_ = false;
  bool search_ended_ = false;
  bool playoff_leased_ = false;
  int playoff_declines_ = 0;
  int baseline_timeouts_ = 0;
};

}  // namespace tuner
