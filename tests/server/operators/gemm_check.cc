#include "tests/server/operators/gemm_check.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "common/data/elements.h"

namespace tuner {
namespace {

// A batch of matrices in one of the problem's buffers.
class Matrices {
 public:
  Matrices(const v1::Gemm::Matrix& layout, int64_t rows, int64_t columns)
      : column_major_(layout.column_major()),
        leading_(layout.leading() != 0 ? layout.leading()
                 : column_major_       ? rows
                                       : columns),
        stride_(layout.has_batch_stride() ? layout.batch_stride()
                                          : leading_ * (column_major_ ? columns : rows)) {}

  size_t Offset(int64_t matrix, int64_t row, int64_t column) const {
    return matrix * stride_ + (column_major_ ? column * leading_ + row : row * leading_ + column);
  }

 private:
  bool column_major_;
  int64_t leading_;
  int64_t stride_;
};

// An input whose elements are drawn when they are first read, so that the rest stay NaN.
class LazyInput {
 public:
  LazyInput(const v1::Buffer& buffer, Rng& rng)
      : buffer_(buffer),
        rng_(rng),
        values_(buffer.count(), std::nan("")),
        bytes_(SizeOf(buffer), '\xff') {}

  double At(size_t offset) {
    double& value = values_.at(offset);
    if (!std::isnan(value)) return value;
    const v1::Fill::Random& range = buffer_.fill().random();
    const std::string element = EncodeElement(
        buffer_.type(), std::uniform_real_distribution(range.low(), range.high())(rng_));
    bytes_.replace(offset * element.size(), element.size(), element);
    return value = DecodeElement(buffer_.type(), element);
  }

  const std::string& bytes() const { return bytes_; }

 private:
  const v1::Buffer& buffer_;
  Rng& rng_;
  std::vector<double> values_;
  std::string bytes_;
};

double Activate(v1::Gemm::Activation activation, double x) {
  switch (activation) {
    case v1::Gemm::ACTIVATION_RELU:
      return std::max(x, 0.0);
    case v1::Gemm::ACTIVATION_GELU:
      return x * std::erfc(-x / std::numbers::sqrt2) / 2;
    case v1::Gemm::ACTIVATION_GELU_TANH:
      return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
    case v1::Gemm::ACTIVATION_SILU:
      return x / (1 + std::exp(-x));
    default:
      return x;
  }
}

}  // namespace

GemmCheck::GemmCheck(const v1::Gemm& g, const v1::Problem& problem, Rng& rng)
    : output_(*problem.buffers().rbegin()), expected_(output_.count()) {
  std::map<std::string, LazyInput> inputs;
  for (const v1::Buffer& buffer : problem.buffers()) {
    if (buffer.role() == v1::Buffer::ROLE_INPUT) inputs.try_emplace(buffer.name(), buffer, rng);
  }
  const Matrices a(g.a(), g.m(), g.k()), b(g.b(), g.k(), g.n()), d(g.d(), g.m(), g.n());
  LazyInput &left = inputs.at("a"), &right = inputs.at("b");
  const double alpha = g.has_alpha() ? g.alpha() : 1;
  for (int64_t i = 0; i < std::max<int64_t>(g.batch(), 1) * g.m() * g.n(); ++i) {
    const int64_t matrix = i / g.n() / g.m(), row = i / g.n() % g.m(), column = i % g.n();
    const size_t offset = d.Offset(matrix, row, column);
    Element element = {0, 0};
    const auto add = [&](double term) {
      element.value += term;
      element.magnitude += std::abs(term);
    };
    for (int64_t k = 0; k < g.k(); ++k) {
      add(alpha * left.At(a.Offset(matrix, row, k)) * right.At(b.Offset(matrix, k, column)));
    }
    if (g.beta() != 0) add(g.beta() * inputs.at("c").At(offset));
    if (g.bias() != v1::Gemm::BIAS_NONE) {
      add(inputs.at("bias").At(g.bias() == v1::Gemm::BIAS_ROWS ? row : column));
    }
    element.value = Activate(g.activation(), element.value);
    expected_.at(offset) = element;
  }
  for (const auto& [name, input] : inputs) inputs_[name] = input.bytes();
}

void GemmCheck::Expect(const std::string& output) const {
  const v1::DataType type = output_.type();
  const size_t width = SizeOf(type);
  // Half of the last place.
  const double rounding = type == v1::DATA_TYPE_F16    ? 0x1p-11
                          : type == v1::DATA_TYPE_BF16 ? 0x1p-8
                                                       : 0;
  const v1::Tolerance& tolerance = output_.tolerance();
  ASSERT_EQ(output.size(), expected_.size() * width);
  for (size_t i = 0; i < expected_.size(); ++i) {
    const std::optional<Element>& expected = expected_[i];
    if (!expected) {
      ASSERT_EQ(output.substr(i * width, width), std::string(width, '\xff')) << "gap " << i;
      continue;
    }
    const double size = std::abs(expected->value);
    const double limit = std::min(1e-6 * expected->magnitude + rounding * size + 0x1p-25,
                                  tolerance.absolute() + tolerance.relative() * size);
    ASSERT_NEAR(DecodeElement(type, output, i), expected->value, limit) << "element " << i;
  }
}

}  // namespace tuner
