#include "server/jobs/ledger.h"

namespace tuner {

void Ledger::Add(const Config& config, const Entry& entry) {
  const auto [added, is_new] = entries_.try_emplace(config, entry);
  if (!is_new) {
    // Two jobs ran the same search at once.
    if (entry.outcome != v1::OUTCOME_OK) Disqualify(config, entry.outcome);
    return;
  }
  if (entry.outcome == v1::OUTCOME_OK) passed_.emplace(entry.time_us, &added->first);
  if (entry.is_own) {
    ++own_trials_;
    ++own_outcomes_[entry.outcome];
  }
  progress_.Record(TimeOf(config));
}

void Ledger::Disqualify(const Config& config, v1::Outcome outcome) {
  auto& [stored, entry] = *entries_.find(config);
  if (entry.outcome != v1::OUTCOME_OK) return;
  passed_.erase({entry.time_us, &stored});
  entry.outcome = outcome;
  if (entry.is_own) {
    if (--own_outcomes_[v1::OUTCOME_OK] == 0) own_outcomes_.erase(v1::OUTCOME_OK);
    ++own_outcomes_[outcome];
  }
}

const Ledger::Entry* Ledger::Find(const Config& config) const {
  const auto found = entries_.find(config);
  return found == entries_.end() ? nullptr : &found->second;
}

std::optional<double> Ledger::TimeOf(const Config& config) const {
  const Entry* entry = Find(config);
  if (entry == nullptr || entry->outcome != v1::OUTCOME_OK) return std::nullopt;
  return entry->time_us;
}

std::vector<Config> Ledger::Leaders(size_t count) const {
  std::vector<Config> leaders;
  for (auto next = passed_.begin(); next != passed_.end() && leaders.size() < count; ++next) {
    leaders.push_back(*next->second);
  }
  return leaders;
}

History Ledger::ToHistory(const Space& space) const {
  History history;
  for (const Parameter& parameter : space.parameters())
    history.parameters.push_back(parameter.name);
  for (const auto& [config, entry] : entries_) {
    history.records.emplace_back(space.Values(config), TimeOf(config));
  }
  return history;
}

}  // namespace tuner
