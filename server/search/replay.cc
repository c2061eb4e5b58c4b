#include "server/search/replay.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>

#include "common/base/error.h"

namespace tuner {
namespace {

void CheckRows(const History& history) {
  for (size_t row = 0; row < history.records.size(); ++row) {
    const std::vector<Value>& values = history.records[row].first;
    if (values.size() != history.parameters.size()) {
      throw InputError("row {} has {} values for {} parameters", row + 1, values.size(),
                       history.parameters.size());
    }
    for (const Value& value : values) {
      const auto* real = std::get_if<double>(&value);
      if (real && std::isnan(*real)) throw InputError("row {} has nan as a value", row + 1);
    }
  }
}

// Collects the values of one column, in ascending order, and writes each row's index among them.
Parameter ReadColumn(const History& space, size_t column, std::vector<Config>& rows) {
  std::map<Value, uint32_t> indices;
  for (const auto& record : space.records) indices.try_emplace(record.first[column]);
  Parameter parameter{space.parameters[column]};
  for (auto& [value, index] : indices) {
    index = parameter.values.size();
    parameter.values.push_back(value);
  }
  for (size_t row = 0; row < rows.size(); ++row)
    rows[row].push_back(indices.at(space.records[row].first[column]));
  return parameter;
}

}  // namespace

std::vector<uint32_t> Replay(const History& space, const std::vector<History>& priors,
                             const ReplayOptions& options) {
  if (space.records.empty()) throw InputError("the recorded space has no rows");
  CheckRows(space);
  std::ranges::for_each(priors, CheckRows);
  std::vector<Config> rows(space.records.size());
  std::vector<Parameter> parameters;
  for (size_t p = 0; p < space.parameters.size(); ++p)
    parameters.push_back(ReadColumn(space, p, rows));
  std::unordered_map<Config, uint32_t, ConfigHash> row_of;
  for (size_t row = 0; row < rows.size(); ++row) row_of.try_emplace(rows[row], row);

  const auto policy =
      MakePolicy(std::make_shared<Space>(Space::Listed(std::move(parameters), rows)),
                 {.kind = options.kind, .seed = options.seed, .history = priors});
  const size_t delay = std::max<size_t>(options.in_flight, 1);
  std::vector<uint32_t> tried;
  while (tried.size() < options.trials) {
    if (tried.size() >= delay) {
      const uint32_t row = tried[tried.size() - delay];
      policy->Observe(rows[row], {space.records[row].second});
    }
    const std::optional<Config> config = policy->Propose();
    if (!config) break;
    tried.push_back(row_of.at(*config));
    if (options.stop && options.stop(tried.back())) break;
  }
  return tried;
}

}  // namespace tuner
