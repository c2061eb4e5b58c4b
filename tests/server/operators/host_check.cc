#include "tests/server/operators/host_check.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "common/data/elements.h"

namespace tuner {
namespace {

// Where an element of a batch of `rows` x `columns` matrices lies.
int64_t Offset(const v1::Gemm::Matrix& layout, int64_t rows, int64_t columns, int64_t matrix,
               int64_t row, int64_t column) {
  if (layout.column_major()) {
    std::swap(rows, columns);
    std::swap(row, column);
  }
  const int64_t leading = layout.leading() != 0 ? layout.leading() : columns;
  const int64_t stride = layout.has_batch_stride() ? layout.batch_stride() : leading * rows;
  return matrix * stride + row * leading + column;
}

// Images, or filters.
struct Tensor {
  int64_t At(int64_t image, int64_t channel, int64_t y, int64_t x) const {
    return nchw ? ((image * channels + channel) * height + y) * width + x
                : ((image * height + y) * width + x) * channels + channel;
  }

  bool nchw;
  int64_t channels, height, width;
};

int64_t Windows(int64_t padded, int64_t filter, int64_t stride, int64_t dilation) {
  int64_t count = 0;
  while (count * stride + (filter - 1) * dilation < padded) ++count;
  return count;
}

}  // namespace

void HostCheck::Sum::Add(double term) {
  value += term;
  magnitude += std::abs(term);
}

void HostCheck::Sum::Activate(v1::Gemm::Activation activation) {
  const double x = value;
  if (activation == v1::Gemm::ACTIVATION_RELU) value = std::max(x, 0.0);
  if (activation == v1::Gemm::ACTIVATION_RELU6) value = std::clamp(x, 0.0, 6.0);
  if (activation == v1::Gemm::ACTIVATION_GELU) value = x * std::erfc(-x / std::numbers::sqrt2) / 2;
  if (activation == v1::Gemm::ACTIVATION_GELU_TANH) {
    value = x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
  }
  if (activation == v1::Gemm::ACTIVATION_SILU) value = x / (1 + std::exp(-x));
}

double HostCheck::Input::At(size_t offset) {
  double& value = values.at(offset);
  if (!std::isnan(value)) return value;
  const v1::Fill::Random& range = buffer.fill().random();
  const std::string element =
      EncodeElement(buffer.type(), std::uniform_real_distribution(range.low(), range.high())(*rng));
  bytes.replace(offset * element.size(), element.size(), element);
  return value = DecodeElement(buffer.type(), element);
}

HostCheck::HostCheck(const v1::Problem& problem, Rng& rng) {
  for (const v1::Buffer& buffer : problem.buffers()) {
    if (buffer.role() == v1::Buffer::ROLE_INPUT) {
      inputs_[buffer.name()] = {buffer, &rng, std::vector(buffer.count(), std::nan("")),
                                std::string(SizeOf(buffer), '\xff')};
    } else {
      outputs_[buffer.name()] = {buffer, std::vector<std::optional<Sum>>(buffer.count())};
    }
  }
}

Inputs HostCheck::inputs() const {
  Inputs inputs;
  for (const auto& [name, input] : inputs_) inputs[name] = input.bytes;
  return inputs;
}

void HostCheck::Expect(const Inputs& outputs) const {
  for (const auto& [name, output] : outputs_) {
    const std::string& bytes = outputs.at(name);
    const v1::DataType type = output.buffer.type();
    const size_t width = SizeOf(type);
    // Half of the last place.
    const double rounding = type == v1::DATA_TYPE_F16    ? 0x1p-11
                            : type == v1::DATA_TYPE_BF16 ? 0x1p-8
                                                         : 0;
    const v1::Tolerance& tolerance = output.buffer.tolerance();
    ASSERT_EQ(bytes.size(), output.expected.size() * width);
    for (size_t i = 0; i < output.expected.size(); ++i) {
      const std::optional<Sum>& expected = output.expected[i];
      if (!expected) {
        ASSERT_TRUE(output.buffer.allow().unwritten());
        ASSERT_EQ(bytes.substr(i * width, width), std::string(width, '\xff')) << "gap " << i;
        continue;
      }
      const double size = std::abs(expected->value);
      const double limit = std::min(1e-6 * expected->magnitude + rounding * size + 0x1p-25,
                                    tolerance.absolute() + tolerance.relative() * size);
      ASSERT_NEAR(DecodeElement(type, bytes, i), expected->value, limit) << name << " " << i;
    }
  }
}

GemmCheck::GemmCheck(const v1::Gemm& g, const v1::Problem& problem, Rng& rng)
    : HostCheck(problem, rng) {
  Input &a = input("a"), &b = input("b");
  const double alpha = g.has_alpha() ? g.alpha() : 1;
  const int64_t m = g.m(), n = g.n(), terms = g.k();
  for (int64_t i = 0; i < std::max<int64_t>(g.batch(), 1) * m * n; ++i) {
    const int64_t matrix = i / n / m, row = i / n % m, column = i % n;
    const int64_t offset = Offset(g.d(), m, n, matrix, row, column);
    const int64_t left = Offset(g.a(), m, terms, matrix, row, 0);
    const int64_t left_step = Offset(g.a(), m, terms, 0, 0, 1);
    const int64_t right = Offset(g.b(), terms, n, matrix, 0, column);
    const int64_t right_step = Offset(g.b(), terms, n, 0, 1, 0);
    Sum sum;
    for (int64_t k = 0; k < terms; ++k) {
      sum.Add(alpha * a.At(left + k * left_step) * b.At(right + k * right_step));
    }
    if (g.beta() != 0) sum.Add(g.beta() * input("c").At(offset));
    if (g.bias() != v1::Gemm::BIAS_NONE) {
      sum.Add(input("bias").At(g.bias() == v1::Gemm::BIAS_ROWS ? row : column));
    }
    sum.Activate(g.activation());
    Set("d", offset, sum);
  }
}

ConvolutionCheck::ConvolutionCheck(const v1::Convolution& c, const v1::Problem& problem, Rng& rng)
    : HostCheck(problem, rng) {
  const bool nchw = c.layout() == v1::Convolution::LAYOUT_NCHW;
  const int64_t groups = std::max<int64_t>(c.groups(), 1);
  const int64_t bottom = c.has_pad_bottom() ? c.pad_bottom() : c.pad_height();
  const int64_t right = c.has_pad_right() ? c.pad_right() : c.pad_width();
  const Tensor in = {nchw, c.in_channels(), c.height(), c.width()};
  const Tensor filters = {nchw, in.channels / groups, c.filter_height(), c.filter_width()};
  const Tensor out = {nchw, c.out_channels(),
                      Windows(c.pad_height() + in.height + bottom, filters.height,
                              c.stride_height(), c.dilation_height()),
                      Windows(c.pad_width() + in.width + right, filters.width, c.stride_width(),
                              c.dilation_width())};
  Input &pixels = input("input"), &weights = input("weights");
  for (int64_t i = 0; i < c.batch() * out.height * out.width * out.channels; ++i) {
    const int64_t filter = i % out.channels, pixel = i / out.channels;
    const int64_t image = pixel / out.width / out.height;
    const int64_t out_y = pixel / out.width % out.height, out_x = pixel % out.width;
    const int64_t first_channel = filter / (out.channels / groups) * filters.channels;
    Sum sum;
    for (int64_t tap = 0; tap < filters.height * filters.width; ++tap) {
      const int64_t down = tap / filters.width, across = tap % filters.width;
      const int64_t y = out_y * c.stride_height() + down * c.dilation_height() - c.pad_height();
      const int64_t x = out_x * c.stride_width() + across * c.dilation_width() - c.pad_width();
      const bool inside = y >= 0 && y < in.height && x >= 0 && x < in.width;
      for (int64_t channel = 0; channel < filters.channels; ++channel) {
        // The padding is zeros, which the kernels may multiply by their weights.
        const double weight = weights.At(filters.At(filter, channel, down, across));
        if (inside) sum.Add(weight * pixels.At(in.At(image, first_channel + channel, y, x)));
      }
    }
    const int64_t offset = out.At(image, filter, out_y, out_x);
    if (c.bias()) sum.Add(input("bias").At(filter));
    if (c.residual()) sum.Add(input("residual").At(offset));
    sum.Activate(c.activation());
    Set("output", offset, sum);
    if (!c.normalized()) continue;
    sum.value *= input("scale").At(filter);
    sum.Add(input("shift").At(filter));
    sum.Activate(v1::Gemm::ACTIVATION_RELU);
    Set("normalized", offset, sum);
  }
}

}  // namespace tuner
