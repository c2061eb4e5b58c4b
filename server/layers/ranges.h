// Chooses random inputs on which a layer is finite, and says how far rounding can move its outputs.
#pragma once

#include <vector>

#include "server/layers/analysis.h"

namespace tuner::layers {

struct Range {
  double low = 0;
  double high = 0;
  // By how much two right evaluations may differ.
  double error = 0;
};

struct Ranges {
  std::vector<Range> inputs;
  std::vector<Range> outputs;
  // False if no choice was found that keeps every output finite, as none does for x / (x - x).
  bool finite = false;
};

Ranges ChooseRanges(const Analysis& analysis);

}  // namespace tuner::layers
