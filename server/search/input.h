#pragma once

namespace tuner {

// What is believed of one input of the cost model before any result. Its values span about 1.
struct Input {
  // How much a difference in it is expected to matter.
  float weight = 0;
  // Its expected linear effect on the cost, and the variance of that.
  float slope = 0;
  float slope_variance = 0;
  // Its values are labels, which are only the same or different.
  bool categorical = false;
};

}  // namespace tuner
