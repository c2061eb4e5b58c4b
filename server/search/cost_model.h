#pragma once

#include <span>
#include <string>
#include <vector>

#include "server/search/advice.h"
#include "server/search/encoder.h"
#include "server/search/gaussian_process.h"
#include "server/search/results.h"

namespace tuner {

// Ranks a space's configurations from the results so far and from histories, and knows how sure
// it is. A failure counts as slower than any time. Its work does not grow with the results' number.
class CostModel {
 public:
  // `space` must outlive it. `samples` are typical configurations.
  CostModel(const Space& space, std::vector<Expression> features, std::span<const Config> samples);

  void Record(const Config& config, std::optional<double> time);
  // Replaces the advice of the same name, unless the name is empty.
  void Advise(const std::string& name, Advice advice);

  // The trusted histories' favourites: the first of each, then the second of each, and so on.
  std::vector<Config> Favourites() const;

  // Takes in what has changed, and what is being measured. Returns results, fastest first, which
  // are good until the next Record.
  std::vector<const Results::Entry*> Fit(std::span<const Config> in_flight, Rng& rng);

  // By how much each is expected to improve on the best, counting what is in flight. Needs a Fit
  // since the last change.
  std::vector<float> Promise(std::span<const Config> configs);

 private:
  void Encode(const Config& config, std::vector<float>& points);
  void SetInputs();

  Encoder encoder_;
  std::vector<std::pair<std::string, Advice>> advice_;
  Results results_;
  GaussianProcess process_;
  // The steps of learning that results have earned and Fit has not yet taken.
  double steps_due_ = 0;
  float best_cost_ = 0;
};

}  // namespace tuner
