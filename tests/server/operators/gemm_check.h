#pragma once

#include <optional>
#include <vector>

#include "server/operators/gemm.h"
#include "tests/server/harness/operator_harness.h"

namespace tuner {

// Random inputs for a GEMM, and its result in fp64, worked out on the host from the protocol's
// words alone. Gaps in the inputs hold NaN.
class GemmCheck {
 public:
  GemmCheck(const v1::Gemm& gemm, const v1::Problem& problem, Rng& rng);

  const Inputs& inputs() const { return inputs_; }
  // Every element is right, by the problem's tolerance too, and the gaps are untouched.
  void Expect(const std::string& output) const;

 private:
  struct Element {
    double value;
    // The sum of its terms' magnitudes.
    double magnitude;
  };

  v1::Buffer output_;
  Inputs inputs_;
  std::vector<std::optional<Element>> expected_;
};

}  // namespace tuner
