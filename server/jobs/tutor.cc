#include "server/jobs/tutor.h"

#include <algorithm>
#include <bit>
#include <iterator>

#include "server/jobs/lineage.h"

namespace tuner {
namespace {

constexpr size_t kLeastTrials = 8;

const Family& FamilyOf(const SearchRun& task) { return task.journal().entrants().task().family; }

size_t TrialsOf(const SearchRun& task) {
  return task.journal().ledger().progress(Ledger::Side::kOwn).trials();
}

History HistoryOf(const SearchRun& task) {
  return task.journal().ledger().ToHistory(*FamilyOf(task).space);
}

std::string NameOf(const SearchRun& task) { return std::to_string(task.journal().search()); }

}  // namespace

void Tutor::Enrol(SearchRun& task) {
  if (task.policy() != nullptr) families_[FamilyOf(task).name].members.push_back(&task);
}

void Tutor::Introduce(SearchRun& task) {
  if (task.policy() == nullptr || !task.may_search()) return;
  const std::string& family = FamilyOf(task).name;
  Kin& kin = families_.at(family);
  // Only now has each member joined its search, which keeps that out of the relatives.
  if (!fresh_ && !std::exchange(kin.has_other_jobs, true)) {
    std::ranges::move(store_.Relatives(family, job_), std::back_inserter(kin.stored));
  }
  std::vector<const v1::Lineage*> lineages(kin.stored.size());
  std::ranges::transform(kin.stored, lineages.begin(), [](auto& one) { return &one.lineage; });
  for (const size_t index : Nearest(task.journal().lineage(), lineages)) {
    const int64_t search = kin.stored[index].search;
    task.policy()->Advise(std::to_string(search), LoadHistory(store_, search, family));
  }
  lineages.clear();
  for (const SearchRun* member : kin.members) lineages.push_back(&member->journal().lineage());
  for (const size_t index : Nearest(task.journal().lineage(), lineages)) {
    const SearchRun& sibling = *kin.members[index];
    pupils_.emplace(&sibling, &task);
    if (TrialsOf(sibling) > 0) task.policy()->Advise(NameOf(sibling), HistoryOf(sibling));
  }
}

void Tutor::NoteTrial(const SearchRun& task) {
  // At 8, 12, 16, 24, 32 and so on, so that sharing costs in proportion to the trials.
  const size_t trials = TrialsOf(task);
  if (trials < kLeastTrials || trials > 1024 || trials % (std::bit_floor(trials) / 2) != 0) return;
  const auto [first, last] = pupils_.equal_range(&task);
  if (first == last) return;
  const History history = HistoryOf(task);
  for (auto pupil = first; pupil != last; ++pupil) {
    if (pupil->second->Gain()) pupil->second->policy()->Advise(NameOf(task), history);
  }
}

void Tutor::Retire(const SearchRun& task) {
  std::erase_if(pupils_,
                [&](const auto& pair) { return pair.first == &task || pair.second == &task; });
  Kin& kin = families_[FamilyOf(task).name];
  if (std::erase(kin.members, &task) > 0 && TrialsOf(task) >= kLeastTrials) {
    kin.stored.push_back({task.journal().search(), task.journal().lineage()});
  }
}

}  // namespace tuner
