#pragma once

#include <vector>

#include "common/device/compiler.h"
#include "common/device/device.h"
#include "server/tasks/convolution.h"

namespace tuner {

// The sizes under MIOpenDriver's flags.
struct ConvolutionFlags {
  int64_t n = 1, c = 1, h = 1, w = 1, k = 1, y = 1, x = 1, p = 0, q = 0, u = 1, v = 1, l = 1, j = 1;
};
v1::Convolution MakeConvolution(const ConvolutionFlags& flags);

std::vector<v1::Binary> CompileProgram(Compiler& compiler, const Task& task,
                                       const v1::Program& program, const v1::DeviceProfile& target);

// Random inputs for a convolution, and its result in fp64, worked out on the host.
class ConvolutionCheck {
 public:
  ConvolutionCheck(const ConvolutionFlags& flags, Rng& rng);

  // Runs `program` twice among guard zones of NaN. Fails the test unless both runs give the same
  // bits, these are right, and inputs and guard zones are unchanged.
  void Expect(Device& device, Compiler& compiler, const Task& task,
              const v1::Program& program) const;

 private:
  std::vector<float> input_;
  std::vector<float> weights_;
  std::vector<double> expected_;
  // For each output, the sum of its terms' magnitudes.
  std::vector<double> magnitudes_;
};

}  // namespace tuner
