#include "tests/library_doubles/arithmetic.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace library_doubles {
namespace {

struct Format {
  int bits;
  int fraction_bits;
  int bias;
  // The code of the largest finite number.
  unsigned largest;
  bool has_negative_zero;
};

Format FormatOf(Type type) {
  switch (type) {
    case Type::kF16:
      return {16, 10, 15, 0x7bff, true};
    case Type::kBf16:
      return {16, 7, 127, 0x7f7f, true};
    case Type::kE4m3:
      return {8, 3, 7, 0x7e, true};
    case Type::kE5m2:
      return {8, 2, 15, 0x7b, true};
    case Type::kE4m3Fnuz:
      return {8, 3, 8, 0x7f, false};
    default:
      return {8, 2, 16, 0x7f, false};
  }
}

// `lines` lines of `k` terms each.
std::vector<float> Gather(const Matrix& matrix, int64_t batch, int64_t lines, int64_t k,
                          bool terms_adjoin) {
  std::vector<float> values;
  for (int64_t line = 0; line < lines; ++line) {
    for (int64_t term = 0; term < k; ++term) {
      const int64_t place =
          terms_adjoin ? line * matrix.leading + term : term * matrix.leading + line;
      values.push_back(Load(matrix.data, batch * matrix.stride + place, matrix.type));
    }
  }
  return values;
}

float Factor(const Scale& scale, int64_t line) {
  return scale.data == nullptr ? 1 : scale.data[scale.is_vector ? line : 0];
}

float Activate(float x, Gemm::Activation activation) {
  switch (activation) {
    case Gemm::Activation::kRelu:
      return std::max(x, 0.0F);
    case Gemm::Activation::kGelu:
      return x / 2 * (1 + std::tanh(0.7978845608F * x * (1 + 0.044715F * x * x)));
    case Gemm::Activation::kSwish:
      return x / (1 + std::exp(-x));
    default:
      return x;
  }
}

}  // namespace

float Load(const void* from, int64_t place, Type type) {
  if (type == Type::kF32) return static_cast<const float*>(from)[place];
  const Format f = FormatOf(type);
  const unsigned bits = f.bits == 8 ? static_cast<const uint8_t*>(from)[place]
                                    : static_cast<const uint16_t*>(from)[place];
  const unsigned sign = 1U << (f.bits - 1);
  const unsigned code = bits & ~sign;
  if (code > f.largest || (bits == sign && !f.has_negative_zero)) return NAN;
  const int exponent = std::max(static_cast<int>(code >> f.fraction_bits), 1);
  const auto whole = static_cast<float>(code - ((exponent - 1U) << f.fraction_bits));
  return std::ldexp(bits == code ? whole : -whole, exponent - f.bias - f.fraction_bits);
}

void Store(void* to, int64_t place, Type type, float value) {
  if (type == Type::kF32) {
    static_cast<float*>(to)[place] = value;
    return;
  }
  const Format f = FormatOf(type);
  unsigned bits = f.largest + 1;
  if (std::isfinite(value)) {
    const int exponent = value == 0 ? 1 : std::max(std::ilogb(value) + f.bias, 1);
    const float whole = std::rint(std::ldexp(std::abs(value), f.bias + f.fraction_bits - exponent));
    bits = std::min(static_cast<unsigned>(whole) + ((exponent - 1U) << f.fraction_bits), f.largest);
    if (value < 0 && bits != 0) bits |= 1U << (f.bits - 1);
  }
  if (f.bits == 8) {
    static_cast<uint8_t*>(to)[place] = bits;
  } else {
    static_cast<uint16_t*>(to)[place] = bits;
  }
}

void Gemm::Run(int lost_terms) const {
  for (int64_t matrix = 0; matrix < batch; ++matrix) {
    const std::vector<float> rows = Gather(a, matrix, m, k, a.transposed);
    const std::vector<float> columns = Gather(b, matrix, n, k, !b.transposed);
    for (int64_t column = 0; column < n; ++column) {
      for (int64_t row = 0; row < m; ++row) {
        const float* x = &rows[row * k];
        float value = std::transform_reduce(x, x + k - lost_terms, &columns[column * k], 0.0F);
        value *= alpha * Factor(scale_a, row) * Factor(scale_b, column);
        if (beta != 0) {
          value += beta * Load(c.data, matrix * c.stride + column * c.leading + row, c.type);
        }
        if (bias.data != nullptr) value += Load(bias.data, row, bias.type);
        Store(const_cast<void*>(d.data), matrix * d.stride + column * d.leading + row, d.type,
              Activate(value, activation));
      }
    }
  }
}

}  // namespace library_doubles
