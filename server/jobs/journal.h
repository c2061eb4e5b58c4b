#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "server/jobs/entrants.h"
#include "server/jobs/ledger.h"
#include "server/store/store.h"
#include "tuner/v1/lease.pb.h"

namespace tuner {

// A lease without its id and device, and the ticket that it carries.
struct Offer {
  v1::Lease lease;
  v1::Ticket ticket;
};

// Where a task stands in its job. All that it refers to outlives the task's run.
struct TaskPlace {
  Store& store;
  uint64_t job;
  int position;
  const v1::Work& work;
  const v1::JobOptions& options;
  // It already names the device.
  v1::TaskStatus& status;
};

// All that one task has learned. It keeps the store and the task's TaskStatus up to date, and
// decides nothing about what to try.
class Journal {
 public:
  // `variant` is whatever else gives the task's candidates their meaning.
  Journal(const TaskPlace& place, Task task, const std::string& variant = "");

  // Picks up the next part of what the store has of this search, and returns true after the last.
  // `each` hears of every candidate.
  bool Recall(const std::function<void(const Candidate&)>& each = [](const Candidate&) {});
  // Under the work's name alone, so it may come from another toolchain.
  std::optional<v1::TaskStatus> StoredWinner() const;

  const TaskPlace& place() const { return place_; }
  Entrants& entrants() { return entrants_; }
  const Entrants& entrants() const { return entrants_; }
  const Ledger& ledger() const { return ledger_; }
  int64_t search() const { return search_; }
  const v1::Lineage& lineage() const { return lineage_; }
  bool is_running() const { return place_.status.state() == v1::STATE_RUNNING; }

  // Whether it has failed, or its library does not do it.
  bool IsOut(const Candidate& candidate) const;
  // The first of the entrants' defaults that is not out.
  std::optional<Candidate> Baseline() const;

  // Throws InputError if a program cannot be built.
  Offer NewOffer(const std::vector<Candidate>& candidates) const;
  // Whether the ticket is from this search, and the task is still running.
  bool Recognizes(const v1::Ticket& ticket) const;

  // `trial` says where and when it ran.
  void AddTrial(const Candidate& candidate, v1::Verdict verdict, v1::Trial trial);
  // Replaces its trial by a failure, or gives it one.
  void Disqualify(const Candidate& candidate, v1::Outcome outcome, const std::string& detail,
                  v1::Trial trial);
  void MarkUnsupported(const Candidate& candidate, const std::string& reason);
  void Note(const std::string& note);

  // These end the task.
  void Fail(const std::string& message);
  void FailForLackOfFinalists();
  void FailReference(v1::Outcome outcome, const std::string& detail);
  // The status already has the result.
  void Succeed();

 private:
  void Remember(const Candidate& candidate, int64_t row, bool is_own, const v1::Verdict& verdict);
  bool IsReference(const Candidate& candidate) const;
  bool Supersedes(const v1::TaskStatus& stored) const;
  void Report();

  const TaskPlace place_;
  Entrants entrants_;
  std::string key_;
  std::string winner_identity_;
  v1::Lineage lineage_;
  int64_t search_ = 0;
  // The last stored trial that it has picked up.
  int64_t recalled_ = 0;
  bool default_is_reference_ = false;
  Ledger ledger_;
  // With the library's reason.
  std::map<Candidate, std::string> unsupported_;
};

}  // namespace tuner
