#include "server/search/model_policy.h"

#include <algorithm>
#include <cmath>

#include "server/search/population.h"

namespace tuner {
namespace {

// Samples that set the scales of the model's inputs.
constexpr size_t kScaleSamples = 256;
// What one sample may cost on average, in values tried.
constexpr uint64_t kStepsPerSample = 400;

constexpr size_t kSamples = 48;
constexpr size_t kChildren = 48;
constexpr size_t kParents = 8;
constexpr size_t kDonors = 16;
constexpr int kDescents = 4;
constexpr size_t kSurvivors = 32;
// Of the first n trials, about this times the root of n go to favourites.
constexpr float kFavouriteRate = 1.25;

}  // namespace

ModelPolicy::ModelPolicy(std::shared_ptr<const Space> space, PolicyOptions options)
    : space_(std::move(space)),
      rng_(options.seed),
      untried_(space_),
      model_(*space_, std::move(options.features), Sample(kScaleSamples)) {
  for (const History& history : options.history) ModelPolicy::Advise("", history);
}

std::vector<Config> ModelPolicy::Sample(size_t wanted) {
  std::vector<Config> samples(
      std::clamp<size_t>(wanted * kStepsPerSample / space_->sample_steps(), 1, wanted));
  for (Config& sample : samples) sample = space_->Sample(rng_);
  return samples;
}

std::optional<Config> ModelPolicy::NextFavourite() {
  if (favourites_tried_ + 1 > kFavouriteRate * std::sqrt(untried_.taken() + 1)) return std::nullopt;
  for (Config& favourite : model_.Favourites()) {
    if (!untried_.Has(favourite)) continue;
    ++favourites_tried_;
    return std::move(favourite);
  }
  return std::nullopt;
}

std::optional<Config> ModelPolicy::MostPromising() {
  const std::vector<const Results::Entry*> results = model_.Fit(in_flight_, rng_);
  const auto among_fastest = [&](size_t count) -> const Config& {
    return results[RandomIndex(rng_, std::min(count, results.size()))]->config;
  };
  Population population(*space_, untried_, model_, rng_);
  for (Config& survivor : survivors_) population.Add(std::move(survivor));
  for (Config& favourite : model_.Favourites()) population.Add(std::move(favourite));
  const std::vector<Config> samples = Sample(kSamples);
  for (const Config& sample : samples) population.Add(sample);
  if (!results.empty()) {
    population.AddNeighbours(results.front()->config);
    for (size_t i = 0; i < kChildren; ++i) {
      const Config& parent = among_fastest(kParents);
      population.AddChild(parent,
                          i % 2 == 0 ? among_fastest(kDonors) : samples[i % samples.size()]);
    }
  }
  for (int i = 0; i < kDescents; ++i) population.Descend();
  survivors_ = population.Best(kSurvivors);
  return survivors_.empty() ? std::nullopt : std::optional(survivors_.front());
}

std::optional<Config> ModelPolicy::Propose() {
  std::optional<Config> config = NextFavourite();
  // With nothing to go by the model would pick the same corner for every seed.
  if (!config && untried_.taken() > 0) config = MostPromising();
  if (!config) config = untried_.TakeRandom(rng_);
  if (config) Claim(*config);
  return config;
}

void ModelPolicy::Claim(const Config& config) {
  untried_.Take(config);
  in_flight_.push_back(config);
}

void ModelPolicy::Observe(const Config& config, const Observation& observation) {
  untried_.Take(config);
  std::erase(in_flight_, config);
  // A caller's own choice, such as a default, need not be valid, and must not become a parent.
  if (space_->Contains(config)) model_.Record(config, observation.time);
}

void ModelPolicy::Advise(const std::string& name, const History& history) {
  model_.Advise(name, Advice(*space_, history, rng_));
}

}  // namespace tuner
