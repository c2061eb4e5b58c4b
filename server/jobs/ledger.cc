#include "server/jobs/ledger.h"

namespace tuner {

void Ledger::Add(const Candidate& candidate, const Entry& entry) {
  const auto [added, is_new] = entries_.try_emplace(candidate, entry);
  if (!is_new) {
    // Two jobs ran the same search at once.
    if (entry.outcome != v1::OUTCOME_OK) Disqualify(candidate, entry.outcome);
    return;
  }
  Ranking& ranking = RankingOf(candidate);
  if (entry.outcome == v1::OUTCOME_OK) ranking.passed[{entry.time_us, entry.trial}] = &added->first;
  if (entry.is_own) {
    ++own_trials_;
    ++own_outcomes_[entry.outcome];
  }
  ranking.progress.Record(TimeOf(candidate));
}

void Ledger::Disqualify(const Candidate& candidate, v1::Outcome outcome) {
  Entry& entry = entries_.at(candidate);
  if (entry.outcome != v1::OUTCOME_OK) return;
  RankingOf(candidate).passed.erase({entry.time_us, entry.trial});
  entry.outcome = outcome;
  if (entry.is_own) {
    if (--own_outcomes_[v1::OUTCOME_OK] == 0) own_outcomes_.erase(v1::OUTCOME_OK);
    ++own_outcomes_[outcome];
  }
}

const Ledger::Entry* Ledger::Find(const Candidate& candidate) const {
  const auto found = entries_.find(candidate);
  return found == entries_.end() ? nullptr : &found->second;
}

std::optional<double> Ledger::TimeOf(const Candidate& candidate) const {
  const Entry* entry = Find(candidate);
  if (entry == nullptr || entry->outcome != v1::OUTCOME_OK) return std::nullopt;
  return entry->time_us;
}

std::vector<Candidate> Ledger::Leaders(Side side, size_t count) const {
  std::vector<Candidate> leaders;
  for (const auto& [rank, candidate] : RankingOf(side).passed) {
    if (leaders.size() == count) break;
    leaders.push_back(*candidate);
  }
  return leaders;
}

std::optional<Candidate> Ledger::LeaderOf(const std::string& library) const {
  for (const auto& [rank, candidate] : RankingOf(Side::kLibrary).passed) {
    if (candidate->library == library) return *candidate;
  }
  return std::nullopt;
}

std::optional<Candidate> Ledger::Leader() const {
  std::optional<Candidate> leader;
  for (const Ranking& ranking : sides_) {
    if (ranking.passed.empty()) continue;
    const auto& [rank, candidate] = *ranking.passed.begin();
    if (!leader || rank.first < TimeOf(*leader)) leader = *candidate;
  }
  return leader;
}

History Ledger::ToHistory(const Space& space) const {
  History history;
  for (const Parameter& parameter : space.parameters())
    history.parameters.push_back(parameter.name);
  for (const auto& [candidate, entry] : entries_) {
    if (!candidate.is_point()) continue;
    history.records.emplace_back(space.Values(candidate.config), TimeOf(candidate));
  }
  return history;
}

}  // namespace tuner
