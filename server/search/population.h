#pragma once

#include <unordered_set>
#include <vector>

#include "server/search/cost_model.h"
#include "server/search/untried.h"

namespace tuner {

// The candidates for one proposal: untried configurations, ranked by the model. What it is given
// must outlive it.
class Population {
 public:
  Population(const Space& space, const Untried& untried, CostModel& model, Rng& rng)
      : space_(space), untried_(untried), model_(model), rng_(rng) {}

  // These ignore what was tried or added before.
  void Add(Config config);
  // What differs from `config` in one parameter, and in whatever else must follow.
  void AddNeighbours(const Config& config);
  // `parent` with a few of the values of `donor`.
  void AddChild(Config parent, const Config& donor);

  // Adds the neighbours of the most promising candidate for which that was not yet done.
  void Descend();

  // The most promising first.
  std::vector<Config> Best(size_t count);

 private:
  struct Candidate {
    float promise;
    Config config;
    bool descended = false;
  };

  void Rank();

  const Space& space_;
  const Untried& untried_;
  CostModel& model_;
  Rng& rng_;
  std::unordered_set<Config, ConfigHash> seen_;
  std::vector<Config> unranked_;
  std::vector<Candidate> ranked_;
};

}  // namespace tuner
