#pragma once

#include "server/search/cost_model.h"
#include "server/search/policy.h"
#include "server/search/untried.h"

namespace tuner {

// Proposes what the cost model finds most promising. It looks for that among random samples, the
// children of the fastest results and the last proposal's runners-up, then by local descent.
// A dwindling share of trials goes straight to what was fastest in the histories.
class ModelPolicy : public Policy {
 public:
  ModelPolicy(std::shared_ptr<const Space> space, PolicyOptions options);

  std::optional<Config> Propose() override;
  void Claim(const Config& config) override;
  void Observe(const Config& config, const Observation& observation) override;
  void Advise(const std::string& name, const History& history) override;

 private:
  // Fewer than `wanted` where samples are dear, but at least one.
  std::vector<Config> Sample(size_t wanted);
  std::optional<Config> NextFavourite();
  std::optional<Config> MostPromising();

  std::shared_ptr<const Space> space_;
  Rng rng_;
  Untried untried_;
  CostModel model_;
  std::vector<Config> in_flight_;
  // Candidates for the next proposal.
  std::vector<Config> survivors_;
  int favourites_tried_ = 0;
};

}  // namespace tuner
