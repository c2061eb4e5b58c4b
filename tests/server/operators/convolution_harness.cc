#include "tests/server/operators/convolution_harness.h"

#include <gtest/gtest.h>

#include <cmath>

#include "common/data/elements.h"

namespace tuner {
namespace {

std::vector<float> RandomFloats(int64_t count, Rng& rng) {
  std::uniform_real_distribution<float> uniform(-1, 1);
  std::vector<float> values(count);
  for (float& value : values) value = uniform(rng);
  return values;
}

std::string Bytes(const std::vector<float>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)};
}

}  // namespace

v1::Convolution MakeConvolution(const ConvolutionFlags& flags) {
  v1::Convolution convolution;
  convolution.set_type(v1::DATA_TYPE_F32);
  convolution.set_batch(flags.n);
  convolution.set_in_channels(flags.c);
  convolution.set_height(flags.h);
  convolution.set_width(flags.w);
  convolution.set_out_channels(flags.k);
  convolution.set_filter_height(flags.y);
  convolution.set_filter_width(flags.x);
  convolution.set_pad_height(flags.p);
  convolution.set_pad_width(flags.q);
  convolution.set_stride_height(flags.u);
  convolution.set_stride_width(flags.v);
  convolution.set_dilation_height(flags.l);
  convolution.set_dilation_width(flags.j);
  return convolution;
}

ConvolutionCheck::ConvolutionCheck(const ConvolutionFlags& f, Rng& rng)
    : input_(RandomFloats(f.n * f.h * f.w * f.c, rng)),
      weights_(RandomFloats(f.k * f.y * f.x * f.c, rng)) {
  const auto add_pixel = [&](int64_t image, int64_t top, int64_t left) {
    auto weight = weights_.begin();
    for (int64_t filter = 0; filter < f.k; ++filter) {
      double& sum = expected_.emplace_back();
      double& magnitude = magnitudes_.emplace_back();
      for (int64_t tap = 0; tap < f.y * f.x; ++tap, weight += f.c) {
        const int64_t row = top + tap / f.x * f.l;
        const int64_t column = left + tap % f.x * f.j;
        if (row < 0 || row >= f.h || column < 0 || column >= f.w) continue;
        const float* pixel = &input_[((image * f.h + row) * f.w + column) * f.c];
        for (int64_t channel = 0; channel < f.c; ++channel) {
          const double term = static_cast<double>(pixel[channel]) * weight[channel];
          sum += term;
          magnitude += std::abs(term);
        }
      }
    }
  };
  for (int64_t image = 0; image < f.n; ++image) {
    for (int64_t top = -f.p; top + (f.y - 1) * f.l < f.h + f.p; top += f.u) {
      for (int64_t left = -f.q; left + (f.x - 1) * f.j < f.w + f.q; left += f.v) {
        add_pixel(image, top, left);
      }
    }
  }
}

Inputs ConvolutionCheck::inputs() const {
  return {{"input", Bytes(input_)}, {"weights", Bytes(weights_)}};
}

void ConvolutionCheck::Expect(const std::string& output) const {
  ASSERT_EQ(output.size(), expected_.size() * sizeof(float));
  for (size_t i = 0; i < expected_.size(); ++i) {
    ASSERT_NEAR(DecodeElement(v1::DATA_TYPE_F32, output, i), expected_[i], 1e-6 * magnitudes_[i])
        << "element " << i;
  }
}

}  // namespace tuner
