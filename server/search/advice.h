#pragma once

#include <optional>
#include <vector>

#include "server/search/forest.h"
#include "server/search/policy.h"

namespace tuner {

// What one History says about the configurations of a space, through the parameters that they
// share by name.
class Advice {
 public:
  static constexpr size_t kFavourites = 16;

  Advice(const Space& space, const History& history, Rng& rng);

  // From 0, for a history that cannot even predict its own records, to 1.
  double trust() const { return forest_ ? forest_->skill() : 0; }

  // The standardised cost that the history would expect. Needs some trust.
  float Predict(const Config& config) const;

  // Valid configurations like the history's fastest, in its order.
  const std::vector<Config>& favourites() const { return favourites_; }

 private:
  struct Shared {
    size_t parameter;
    size_t column;
    // Where each of the parameter's values lies on the forest's axis.
    std::vector<float> positions;
  };

  std::vector<Shared> shared_;
  std::optional<Forest> forest_;
  std::vector<Config> favourites_;
};

}  // namespace tuner
