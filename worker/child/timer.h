#pragma once

#include <vector>

#include "worker/child/sampler.h"

namespace tuner {

// A candidate's time: that of its steps together or, if they have weights, the weighted sum of
// their times apart. Its calls are those of Sampler, and each leaves the outputs of a whole run.
class Timer {
 public:
  Timer(Harness& harness, Watchdog& watchdog, Candidate& candidate, Method method);

  double Estimate();
  void SizeBatches(double scale);
  std::vector<double> Sample(int count);

 private:
  struct Term {
    Sampler sampler;
    double weight;
  };

  void RunWholeAgain();

  Candidate& candidate_;
  std::vector<Term> terms_;
  bool times_apart_;
};

}  // namespace tuner
