#pragma once

#include <vector>

#include "server/operators/convolution.h"
#include "tests/server/harness/operator_harness.h"

namespace tuner {

// The sizes under MIOpenDriver's flags.
struct ConvolutionFlags {
  int64_t n = 1, c = 1, h = 1, w = 1, k = 1, y = 1, x = 1, p = 0, q = 0, u = 1, v = 1, l = 1, j = 1;
};
v1::Convolution MakeConvolution(const ConvolutionFlags& flags);

// Random inputs for a convolution, and its result in fp64, worked out on the host.
class ConvolutionCheck {
 public:
  ConvolutionCheck(const ConvolutionFlags& flags, Rng& rng);

  Inputs inputs() const;
  void Expect(const std::string& output) const;

 private:
  std::vector<float> input_;
  std::vector<float> weights_;
  std::vector<double> expected_;
  // For each output, the sum of its terms' magnitudes.
  std::vector<double> magnitudes_;
};

}  // namespace tuner
