#include "server/search/group.h"

#include <algorithm>

namespace tuner {
namespace {

// Limits on work, in values tried. A step takes some tens of nanoseconds.
constexpr uint64_t kListingSteps = 10'000;
constexpr uint64_t kCountingSteps = 600'000;
constexpr uint64_t kEstimatingSteps = 200'000;
constexpr uint64_t kRepairSteps = 150;
constexpr uint64_t kSearchSteps = 30'000'000;
constexpr size_t kMaxPrefixes = 1 << 18;
constexpr int kUniformDraws = 24;

// Searches in random order, restarting with ever more patience so that one bad early choice cannot
// trap it. `start` sets the first levels and returns their number. False if it gives up, or if a
// search from no levels proves that there is no solution.
template <typename Start>
bool Dive(Walker& walker, Rng& rng, Start start) {
  for (uint64_t patience = 128; walker.steps() < kSearchSteps; patience += patience / 4) {
    const size_t depth = start();
    walker.Restart({&rng}, depth);
    const uint64_t before = walker.steps();
    if (walker.Next(before + patience)) return true;
    if (!walker.finished()) continue;
    if (depth == 0) return false;
    patience = std::max<uint64_t>(128, walker.steps() - before);
  }
  return false;
}

}  // namespace

Group::Witness Group::FindWitness(std::span<const Parameter> parameters, const Plan& plan) {
  Walker walker(parameters, plan);
  Rng rng(0);
  const bool found = Dive(walker, rng, [] { return 0; });
  return {found ? std::optional(walker.config()) : std::nullopt, walker.steps(), walker.finished()};
}

Group::Group(std::span<const Parameter> parameters, Plan plan, Witness witness)
    : parameters_(parameters), plan_(std::move(plan)), witness_(std::move(witness)) {
  // Where one solution is dear, listing them all may be cheaper than a few samples.
  const bool listed = !plan_.front().column.empty();
  ListPrefixes(listed ? kSearchSteps
                      : std::clamp(20 * witness_.steps, kListingSteps, kSearchSteps));
}

void Group::ListPrefixes(uint64_t step_limit) {
  Walker walker(parameters_, plan_);
  for (; depth_ < plan_.size(); ++depth_) {
    if (walker.steps() + prefix_count_ * plan_[depth_].count > step_limit) return;
    std::vector<uint32_t> longer;
    for (size_t prefix = 0; prefix < prefix_count_; ++prefix) {
      SetPrefix(prefix, walker);
      for (uint32_t index = 0; index < plan_[depth_].count; ++index) {
        if (!walker.Try(depth_, index)) continue;
        for (size_t d = 0; d <= depth_; ++d) longer.push_back(walker.config()[plan_[d].parameter]);
      }
      if (longer.size() > kMaxPrefixes * (depth_ + 1)) return;
    }
    prefixes_ = std::move(longer);
    prefix_count_ = prefixes_.size() / (depth_ + 1);
  }
}

void Group::SetPrefix(size_t prefix, Walker& walker) const {
  for (size_t d = 0; d < depth_; ++d) walker.Set(d, prefixes_[prefix * depth_ + d]);
}

void Group::CopyOwn(const Config& from, Config& to) const {
  for (const Level& level : plan_) to[level.parameter] = from[level.parameter];
}

std::optional<double> Group::Count() const {
  if (depth_ == plan_.size()) return prefix_count_;
  Walker walker(parameters_, plan_);
  double count = 0;
  while (walker.Next(kCountingSteps)) ++count;
  return walker.finished() ? std::optional(count) : std::nullopt;
}

// Knuth's estimator: the mean, over random descents, of the product of the choices at each level.
double Group::EstimateCount() const {
  Walker walker(parameters_, plan_);
  Rng rng(0);
  double total = 0;
  double descents = 0;
  std::vector<uint32_t> choices;
  for (; walker.steps() < (total > 0 ? kEstimatingSteps : kSearchSteps); ++descents) {
    SetPrefix(RandomIndex(rng, prefix_count_), walker);
    auto weight = static_cast<double>(prefix_count_);
    for (size_t d = depth_; d < plan_.size() && weight > 0; ++d) {
      choices.clear();
      for (uint32_t index = 0; index < plan_[d].count; ++index) {
        if (walker.Try(d, index)) choices.push_back(index);
      }
      weight *= static_cast<double>(choices.size());
      if (!choices.empty()) walker.Set(d, choices[RandomIndex(rng, choices.size())]);
    }
    total += weight;
  }
  return std::max(1.0, std::round(total / descents));
}

bool Group::Contains(const Config& config) const {
  Walker walker(parameters_, plan_);
  for (size_t d = 0; d < plan_.size(); ++d) {
    if (!walker.TryExactly(d, config[plan_[d].parameter])) return false;
  }
  return true;
}

void Group::Sample(Rng& rng, Config& config) const {
  if (depth_ == plan_.size()) {
    const size_t row = RandomIndex(rng, prefix_count_) * depth_;
    for (size_t d = 0; d < depth_; ++d) config[plan_[d].parameter] = prefixes_[row + d];
    return;
  }
  Walker walker(parameters_, plan_);
  const auto start = [&] {
    SetPrefix(RandomIndex(rng, prefix_count_), walker);
    return depth_;
  };
  for (int draw = 0; draw < kUniformDraws; ++draw) {
    size_t d = start();
    while (d < plan_.size() && walker.TryExactly(d, RandomIndex(rng, plan_[d].count))) ++d;
    if (d == plan_.size()) return CopyOwn(walker.config(), config);
  }
  CopyOwn(Dive(walker, rng, start) ? walker.config() : *witness_.config, config);
}

bool Group::Repair(size_t pinned, Rng& rng, Config& config) const {
  if (Contains(config)) return true;
  Walker walker(parameters_, plan_);
  walker.Restart({&rng, &config, pinned});
  if (!walker.Next(plan_.size() + kRepairSteps)) return false;
  CopyOwn(walker.config(), config);
  return true;
}

}  // namespace tuner
