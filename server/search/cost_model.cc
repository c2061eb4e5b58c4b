#include "server/search/cost_model.h"

#include <algorithm>
#include <numbers>

#include "server/search/costs.h"

namespace tuner {
namespace {

// A fit takes time as the cube of its points.
constexpr size_t kMaxResults = 128;
constexpr size_t kMaxInFlight = 48;
constexpr size_t kMaxAdvice = 8;

// Learning starts at kMinToLearn results. Each earns kSteps, and fewer beyond kCheapToLearn.
constexpr size_t kMinToLearn = 4;
constexpr double kCheapToLearn = 40;
constexpr double kSteps = 3;

// The belief about what a wholly trusted history predicts. Several histories share it.
constexpr Input kHistory = {0.3, 3.6, 8};
// A history's costs span about this much.
constexpr float kCostSpan = 6;
constexpr double kMinTrust = 0.1;

// The cost to beat before any result.
constexpr float kFirstTarget = -3;

float ExpectedImprovement(Prediction prediction, float best) {
  const double z = (best - prediction.mean) / prediction.deviation;
  const double below = std::erfc(-z / std::numbers::sqrt2) / 2;
  const double density = std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  const auto improvement = static_cast<float>(prediction.deviation * (z * below + density));
  return std::isfinite(improvement) ? improvement : 0;
}

}  // namespace

CostModel::CostModel(const Space& space, std::vector<Expression> features,
                     std::span<const Config> samples)
    : encoder_(space, std::move(features), samples) {
  SetInputs();
}

void CostModel::Record(const Config& config, std::optional<double> time) {
  results_.Record(config, TimeOrFailed(time));
  if (results_.size() < kMinToLearn) return;
  const double cheapness =
      std::min(1.0, kCheapToLearn / static_cast<double>(std::min(results_.size(), kMaxResults)));
  // The limit keeps the proposal after a flood of results quick.
  steps_due_ = std::min(steps_due_ + kSteps * cheapness * cheapness, 4 * kSteps * cheapness);
}

void CostModel::Advise(const std::string& name, Advice advice) {
  auto entry = std::ranges::find(advice_, name, [](const auto& named) { return named.first; });
  if (name.empty() || entry == advice_.end()) {
    advice_.emplace_back(name, std::move(advice));
  } else {
    entry->second = std::move(advice);
  }
  entry =
      std::ranges::min_element(advice_, {}, [](const auto& named) { return named.second.trust(); });
  if (entry->second.trust() < kMinTrust || advice_.size() > kMaxAdvice) advice_.erase(entry);
  SetInputs();
}

std::vector<Config> CostModel::Favourites() const {
  std::vector<Config> favourites;
  for (size_t rank = 0; rank < Advice::kFavourites; ++rank) {
    for (const auto& [name, advice] : advice_) {
      if (rank < advice.favourites().size()) favourites.push_back(advice.favourites()[rank]);
    }
  }
  return favourites;
}

void CostModel::SetInputs() {
  std::vector<Input> inputs = encoder_.inputs();
  double total = 0;
  for (const auto& [name, advice] : advice_) total += advice.trust();
  for (const auto& [name, advice] : advice_) {
    const auto share = static_cast<float>(advice.trust() * advice.trust() / total);
    inputs.push_back(
        {share * kHistory.weight, share * kHistory.slope, share * kHistory.slope_variance});
  }
  process_.SetInputs(std::move(inputs));
}

void CostModel::Encode(const Config& config, std::vector<float>& points) {
  encoder_.Encode(config, points);
  for (const auto& [name, advice] : advice_) points.push_back(advice.Predict(config) / kCostSpan);
}

std::vector<const Results::Entry*> CostModel::Fit(std::span<const Config> in_flight, Rng& rng) {
  std::vector<const Results::Entry*> results = results_.Select(kMaxResults, rng);
  std::vector<float> points;
  std::vector<double> times;
  for (const Results::Entry* result : results) {
    Encode(result->config, points);
    times.push_back(result->time);
  }
  const std::vector<float> costs = RankCosts(times);
  for (; steps_due_ >= 1; --steps_due_) process_.Learn(points, costs);

  std::vector<float> pending;
  for (const Config& config : in_flight.last(std::min(in_flight.size(), kMaxInFlight)))
    Encode(config, pending);
  points.insert(points.end(), pending.begin(), pending.end());
  process_.Fit(std::move(points), costs);
  best_cost_ = costs.empty() ? kFirstTarget : costs.front();
  if (pending.empty()) return results;
  // Otherwise the neighbours of one hopeful trial would all promise the same gain again.
  for (const Prediction& prediction : process_.Predict(pending))
    best_cost_ = std::min(best_cost_, prediction.mean);
  return results;
}

std::vector<float> CostModel::Promise(std::span<const Config> configs) {
  std::vector<float> points;
  for (const Config& config : configs) Encode(config, points);
  std::vector<float> promise;
  promise.reserve(configs.size());
  for (const Prediction& prediction : process_.Predict(points))
    promise.push_back(ExpectedImprovement(prediction, best_cost_));
  return promise;
}

}  // namespace tuner
