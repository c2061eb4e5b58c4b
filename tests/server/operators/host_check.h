#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tests/server/harness/operator_harness.h"
#include "tuner/v1/operator.pb.h"

namespace tuner {

// Random inputs for a problem, and its outputs in fp64, which a subclass works out on the host from
// the protocol's words alone. Elements of the inputs that it never reads hold NaN.
class HostCheck {
 public:
  Inputs inputs() const;
  // Every element is right, by the problem's tolerance too, and the gaps are untouched.
  void Expect(const Inputs& outputs) const;

 protected:
  struct Sum {
    void Add(double term);
    void Activate(v1::Gemm::Activation activation);

    double value = 0;
    // The sum of its terms' magnitudes.
    double magnitude = 0;
  };

  // An input whose elements are drawn when they are first read.
  struct Input {
    double At(size_t offset);

    v1::Buffer buffer;
    Rng* rng;
    std::vector<double> values;
    std::string bytes;
  };

  HostCheck(const v1::Problem& problem, Rng& rng);

  Input& input(const std::string& name) { return inputs_.at(name); }
  void Set(const std::string& output, size_t offset, const Sum& sum) {
    outputs_.at(output).expected.at(offset) = sum;
  }

 private:
  struct Output {
    v1::Buffer buffer;
    std::vector<std::optional<Sum>> expected;
  };

  std::map<std::string, Input> inputs_;
  std::map<std::string, Output> outputs_;
};

class GemmCheck : public HostCheck {
 public:
  GemmCheck(const v1::Gemm& gemm, const v1::Problem& problem, Rng& rng);
};

class ConvolutionCheck : public HostCheck {
 public:
  ConvolutionCheck(const v1::Convolution& convolution, const v1::Problem& problem, Rng& rng);
};

}  // namespace tuner
