#pragma once

#include <optional>
#include <vector>

#include "common/base/stopwatch.h"
#include "server/jobs/job_budget.h"
#include "server/jobs/model_maker.h"
#include "server/jobs/referee.h"
#include "server/jobs/task_run.h"
#include "server/search/swaps.h"

namespace tuner {

// The last task of a model: it chooses among its parts' finalists. An opening playoff picks a
// start, rounds of swaps improve on it, and a full playoff against the untuned model ends it. Every
// comparison is within one lease, since cards differ by more than a swap gains.
class ModelRun : public TaskRun {
 public:
  // `parts` are the statuses of the tasks just before it, into which it writes what it keeps.
  ModelRun(const TaskPlace& place, ModelChoices made, std::vector<v1::TaskStatus*> parts,
           const JobBudget& budget);

  bool Owes() const override { return journal_.is_running() && !referee_.is_leased(); }
  std::optional<Offer> Owed() override;
  bool Wants(const v1::Ticket& ticket) const override { return referee_.Awaits(ticket); }
  void Return(const v1::Ticket& /*ticket*/) override { referee_.Return(); }
  void Record(const v1::Ticket& ticket, const v1::LeaseResult& result, v1::Trial trial) override;

 private:
  std::vector<Config> NextRound();
  bool AffordsRound() const;
  void Open(const std::vector<Standing>& standings);
  void KeepHelpful(std::vector<Standing> standings);
  void WriteBack(const Config& kept);

  Journal journal_;
  Referee referee_{journal_};
  const std::vector<std::vector<v1::Timed>> choices_;
  const std::vector<v1::TaskStatus*> parts_;
  const JobBudget& budget_;
  // Who meets the untuned model in the opening, and at the end beside the incumbent.
  std::vector<Config> starts_;
  std::optional<Swaps> swaps_;
  // The last incumbent that is known to pass.
  Config proven_;

  // The playoff under way. Empty between two.
  std::vector<Config> round_;
  bool is_final_ = false;
  uint64_t tried_ = 0;
  Stopwatch since_call_;
  double seconds_a_program_ = 0;
};

}  // namespace tuner
