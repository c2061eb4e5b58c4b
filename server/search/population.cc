#include "server/search/population.h"

#include <algorithm>

namespace tuner {
namespace {

constexpr size_t kMaxNeighbours = 64;
// Of a parameter with more values, a neighbour takes those nearby and some at random.
constexpr uint32_t kMaxValues = 16;
constexpr int kCrossings = 3;

}  // namespace

void Population::Add(Config config) {
  if (untried_.Has(config) && seen_.insert(config).second) unranked_.push_back(std::move(config));
}

void Population::AddNeighbours(const Config& config) {
  std::vector<std::pair<size_t, uint32_t>> moves;
  for (size_t p = 0; p < config.size(); ++p) {
    const auto count = static_cast<uint32_t>(space_.parameters()[p].values.size());
    for (uint32_t i = 0; i < std::min(count, kMaxValues); ++i) {
      uint32_t index = i;
      if (count > kMaxValues)
        index = i < 5 ? (config[p] + count + i - 2) % count : RandomIndex(rng_, count);
      if (index != config[p]) moves.emplace_back(p, index);
    }
  }
  for (size_t i = 0; i < std::min(moves.size(), kMaxNeighbours); ++i) {
    std::swap(moves[i], moves[i + RandomIndex(rng_, moves.size() - i)]);
    if (auto mutant = space_.Mutate(config, moves[i].first, moves[i].second, rng_))
      Add(std::move(*mutant));
  }
}

void Population::AddChild(Config parent, const Config& donor) {
  for (int crossing = 0; crossing < kCrossings && parent != donor; ++crossing) {
    const size_t p = RandomIndex(rng_, parent.size());
    if (parent[p] == donor[p]) continue;
    if (auto mutant = space_.Mutate(parent, p, donor[p], rng_)) parent = std::move(*mutant);
  }
  Add(std::move(parent));
}

void Population::Rank() {
  if (unranked_.empty()) return;
  const std::vector<float> promise = model_.Promise(unranked_);
  for (size_t i = 0; i < promise.size(); ++i)
    ranked_.push_back({promise[i], std::move(unranked_[i])});
  unranked_.clear();
  std::ranges::stable_sort(ranked_, std::greater(), &Candidate::promise);
}

void Population::Descend() {
  Rank();
  const auto start = std::ranges::find(ranked_, false, &Candidate::descended);
  if (start == ranked_.end()) return;
  start->descended = true;
  AddNeighbours(start->config);
}

std::vector<Config> Population::Best(size_t count) {
  Rank();
  std::vector<Config> best;
  for (size_t i = 0; i < std::min(count, ranked_.size()); ++i) best.push_back(ranked_[i].config);
  return best;
}

}  // namespace tuner
