#include "server/jobs/tutor.h"

#include <bit>

#include "server/jobs/lineage.h"

namespace tuner {
namespace {

History HistoryOf(const TaskRun& task) { return task.ledger().ToHistory(*task.family().space); }

}  // namespace

void Tutor::Enrol(TaskRun& task) {
  Kin& kin = families_[task.family().name];
  kin.members.push_back(&task);
  kin.lineages.push_back(&task.lineage());
}

void Tutor::Introduce(TaskRun& task) {
  Kin& kin = families_.at(task.family().name);
  // Only now has each member joined its search, which keeps that out of the relatives.
  if (!fresh_ && &task == kin.members.front()) {
    kin.stored = store_.Relatives(task.family().name, job_);
    for (const Store::Relative& relative : kin.stored) {
      kin.stored_lineages.push_back(&relative.lineage);
    }
  }
  if (!task.Gain()) return;
  for (const size_t index : Nearest(task.lineage(), kin.stored_lineages)) {
    const int64_t search = kin.stored[index].search;
    task.policy().Advise(std::to_string(search), LoadHistory(store_, search));
  }
  for (const size_t index : Nearest(task.lineage(), kin.lineages)) {
    const TaskRun& sibling = *kin.members[index];
    pupils_.emplace(&sibling, &task);
    if (sibling.ledger().size() > 0) {
      task.policy().Advise(std::to_string(sibling.search()), HistoryOf(sibling));
    }
  }
}

void Tutor::NoteTrial(const TaskRun& task) {
  // At 8, 12, 16, 24, 32 and so on, so that sharing costs in proportion to the trials.
  const size_t trials = task.ledger().size();
  if (trials < 8 || trials > 1024 || trials % (std::bit_floor(trials) / 2) != 0) return;
  const auto [first, last] = pupils_.equal_range(&task);
  if (first == last) return;
  const History history = HistoryOf(task);
  for (auto pupil = first; pupil != last; ++pupil) {
    if (pupil->second->Gain())
      pupil->second->policy().Advise(std::to_string(task.search()), history);
  }
}

}  // namespace tuner
