#include "server/jobs/lineage.h"

#include <algorithm>
#include <cmath>

#include "server/tasks/formulas.h"

namespace tuner {
namespace {

constexpr size_t kMaxRelatives = 3;
constexpr int64_t kMaxHistory = 1000;

// In doublings. Another device is as far away as a shape that differs by two of them.
double Distance(const v1::Lineage& a, const v1::Lineage& b) {
  double distance = a.model_hash() == b.model_hash() ? 0 : 2;
  distance += std::abs(a.shape_size() - b.shape_size());
  for (int i = 0; i < std::min(a.shape_size(), b.shape_size()); ++i) {
    distance += std::abs(std::log2(std::max(a.shape(i), 1.0) / std::max(b.shape(i), 1.0)));
  }
  return distance;
}

}  // namespace

std::vector<size_t> Nearest(const v1::Lineage& own, std::span<const v1::Lineage* const> others) {
  std::vector<std::pair<double, size_t>> ranked;
  for (size_t i = 0; i < others.size(); ++i) {
    if (others[i] != &own) ranked.emplace_back(Distance(own, *others[i]), i);
  }
  const auto end = ranked.begin() + static_cast<ptrdiff_t>(std::min(ranked.size(), kMaxRelatives));
  std::partial_sort(ranked.begin(), end, ranked.end());
  std::vector<size_t> nearest;
  for (auto entry = ranked.begin(); entry != end; ++entry) nearest.push_back(entry->second);
  return nearest;
}

History LoadHistory(Store& store, int64_t search, const std::string& family) {
  History history;
  for (const Store::StoredTrial& stored : store.SearchTrials(search, kMaxHistory)) {
    const v1::Configuration& config = stored.trial.config();
    if (config.family() != family) continue;
    if (history.records.empty()) {
      for (const auto& setting : config.settings()) history.parameters.push_back(setting.name());
    }
    // A stored winner may have come from a shape with other parameters.
    if (!std::ranges::equal(config.settings(), history.parameters, {},
                            &v1::Configuration::Setting::name)) {
      continue;
    }
    auto& [values, time] = history.records.emplace_back();
    for (const auto& setting : config.settings()) values.push_back(ToValue(setting.value()));
    const v1::Verdict& verdict = stored.trial.verdict();
    if (verdict.outcome() == v1::OUTCOME_OK) time = verdict.time_us();
  }
  return history;
}

History ToHistory(const v1::RecordedSpace& space) {
  History history{.parameters = {space.parameters().begin(), space.parameters().end()}};
  for (const v1::RecordedSpace::Row& row : space.rows()) {
    if (row.values_size() != space.parameters_size()) {
      throw InputError("a recorded row has {} values for {} parameters", row.values_size(),
                       space.parameters_size());
    }
    auto& [values, time] = history.records.emplace_back();
    for (const v1::Scalar& value : row.values()) values.push_back(ToValue(value));
    if (row.has_time() && std::isfinite(row.time())) time = row.time();
  }
  return history;
}

PolicyKind ToPolicyKind(v1::SearchPolicy policy) {
  if (policy == v1::SEARCH_POLICY_RANDOM) return PolicyKind::kRandom;
  if (policy == v1::SEARCH_POLICY_EXHAUSTIVE) return PolicyKind::kExhaustive;
  return PolicyKind::kModel;
}

}  // namespace tuner
