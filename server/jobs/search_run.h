#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "server/jobs/proposer.h"
#include "server/jobs/referee.h"
#include "server/jobs/task_run.h"

namespace tuner {

// A task that tries its defaults, searches one trial a lease, and ends with a playoff. Work that
// lists its only configurations tries those in place of a search.
class SearchRun : public TaskRun {
 public:
  // A model's part has our own default whoever else competes, since the untuned model runs it.
  // `hurries` says, when the playoff is due, whether it has to be a brief one.
  SearchRun(const TaskPlace& place, Task task, const Quota& quota,
            const std::vector<History>& priors, bool is_part, std::function<bool()> hurries);

  // As Journal::Recall. The task is not ready before it has returned true.
  bool Recall();

  const Journal& journal() const { return journal_; }
  Policy* policy() { return proposer_.policy(); }
  bool may_search() const { return journal_.is_running() && !search_ended_; }

  size_t spent() const override { return journal_.ledger().size() + abandoned_; }
  size_t pending() const override { return journal_.is_running() ? pending_.size() : 0; }
  bool Owes() const override;
  std::optional<Offer> Owed() override;
  std::optional<double> Gain() const override;
  std::optional<Offer> Propose() override;
  void EndSearch() override;
  bool Wants(const v1::Ticket& ticket) const override;
  void Return(const v1::Ticket& ticket) override;
  void Record(const v1::Ticket& ticket, const v1::LeaseResult& result, v1::Trial trial) override;

 private:
  bool is_listed() const { return !journal_.place().work.only().empty(); }
  bool IsDefault(const Candidate& candidate) const;
  bool ListsSolutions(const Candidate& candidate) const;
  void Owe(const Candidate& candidate);
  void OweDefaults();
  bool IsPlayoffDue() const;
  std::vector<Candidate> LineUp() const;
  std::optional<Offer> OfferTrial(const Candidate& candidate);
  void RecordDecline(const Candidate& candidate, const std::string& reason);
  void RecordTrial(const Candidate& candidate, const v1::LeaseResult& result, v1::Trial trial);

  Journal journal_;
  Proposer proposer_;
  Referee referee_{journal_};
  const std::function<bool()> hurries_;
  // They get a trial and a place in the playoff whatever the budget: stored winners, or the listed.
  std::vector<Candidate> invited_;
  // If a stored winner is invited, how many trials it came from.
  std::optional<size_t> trials_behind_winner_;

  // Chosen and without a result, with how often each was declined. `unleased_` are among them.
  std::map<Candidate, int> pending_;
  std::deque<Candidate> unleased_;
  size_t abandoned_ = 0;
  bool search_ended_ = false;
};

}  // namespace tuner
