#include "server/search/advice.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "server/search/costs.h"

namespace tuner {
namespace {

// Of a longer history, this many are used: half the fastest, half spread over the rest.
constexpr size_t kMaxRecords = 2048;

// A number lies at itself, and a string at its index among the parameter's values.
float Position(const Parameter& parameter, const Value& value) {
  if (const std::optional<double> number = ToNumber(value))
    return std::isnan(*number) ? 0 : static_cast<float>(*number);
  return static_cast<float>(std::ranges::find(parameter.values, value) - parameter.values.begin());
}

uint32_t Nearest(std::span<const float> positions, float position) {
  return std::ranges::min_element(positions, {},
                                  [&](float other) { return std::abs(other - position); }) -
         positions.begin();
}

// A valid configuration in which many of the given parameters have the given values.
Config Approach(const Space& space, std::span<const std::pair<size_t, uint32_t>> wishes, Rng& rng) {
  Config config = space.Sample(rng);
  Config exact = config;
  for (const auto& [parameter, index] : wishes) exact[parameter] = index;
  if (space.Contains(exact)) return exact;
  for (const auto& [parameter, index] : wishes)
    config = space.Mutate(config, parameter, index, rng).value_or(config);
  return config;
}

}  // namespace

Advice::Advice(const Space& space, const History& history, Rng& rng) {
  for (size_t p = 0; p < space.parameters().size(); ++p) {
    const Parameter& parameter = space.parameters()[p];
    const size_t column =
        std::ranges::find(history.parameters, parameter.name) - history.parameters.begin();
    if (column == history.parameters.size() || parameter.values.size() == 1) continue;
    Shared& shared = shared_.emplace_back(Shared{p, column});
    for (const Value& value : parameter.values)
      shared.positions.push_back(Position(parameter, value));
  }
  if (shared_.empty() || history.records.empty()) return;

  const auto time = [&](size_t row) { return TimeOrFailed(history.records[row].second); };
  std::vector<size_t> rows(history.records.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::stable_sort(rows, {}, time);
  std::vector<std::vector<float>> columns(shared_.size());
  std::vector<double> times;
  constexpr size_t kHalf = kMaxRecords / 2;
  for (size_t i = 0; i < std::min(rows.size(), kMaxRecords); ++i) {
    const bool thinned = i >= kHalf && rows.size() > kMaxRecords;
    const size_t row = rows[thinned ? kHalf + (i - kHalf) * (rows.size() - kHalf) / kHalf : i];
    times.push_back(time(row));
    for (size_t s = 0; s < shared_.size(); ++s) {
      columns[s].push_back(Position(space.parameters()[shared_[s].parameter],
                                    history.records[row].first.at(shared_[s].column)));
    }
  }
  forest_.emplace(columns, RankCosts(times), rng);
  if (trust() == 0) return;

  for (size_t rank = 0; rank < std::min(kFavourites, rows.size()); ++rank) {
    std::vector<std::pair<size_t, uint32_t>> wishes;
    for (size_t s = 0; s < shared_.size(); ++s)
      wishes.emplace_back(shared_[s].parameter, Nearest(shared_[s].positions, columns[s][rank]));
    favourites_.push_back(Approach(space, wishes, rng));
  }
}

float Advice::Predict(const Config& config) const {
  std::vector<float> inputs;
  inputs.reserve(shared_.size());
  for (const Shared& shared : shared_) inputs.push_back(shared.positions[config[shared.parameter]]);
  return forest_->Predict(inputs);
}

}  // namespace tuner
