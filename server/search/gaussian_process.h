#pragma once

#include <span>
#include <vector>

#include "server/search/input.h"

namespace tuner {

struct Prediction {
  float mean;
  float deviation;
};

// Regression that knows its uncertainty. Two points are alike as far as their inputs agree, each
// input with a learned weight, and some inputs also have a linear effect. Points are passed end to
// end, each with one value for every input. Targets have mean 0 and deviation 1.
class GaussianProcess {
 public:
  // What was learned stays with its position, so new inputs belong at the end.
  void SetInputs(std::vector<Input> inputs);

  // Moves the weights one step towards those that best explain the targets.
  void Learn(std::span<const float> points, std::span<const float> targets);

  // Conditions on the first points' targets. The other points are still being measured: they lower
  // the uncertainty around them and leave the mean alone.
  void Fit(std::vector<float> points, std::span<const float> targets);

  // Needs a Fit since the last change.
  std::vector<Prediction> Predict(std::span<const float> points) const;

 private:
  class Kernel;

  std::vector<Input> inputs_;
  // The logarithms of what was learned over what was expected: for the signal's variance, the
  // noise's, and then each input's weight.
  std::vector<float> offsets_;
  // A fading mean of each one's squared gradient.
  std::vector<float> steepness_;

  std::vector<float> points_;
  // The lower Cholesky factor of the points' covariance, and the targets divided by it.
  std::vector<float> cholesky_;
  std::vector<float> whitened_;
};

}  // namespace tuner
