#include "server/operators/gemm_problem.h"

#include <algorithm>
#include <cmath>

#include "common/data/elements.h"
#include "server/operators/program_parts.h"

namespace tuner {
namespace {

// No sum of random terms comes near this many of its standard deviations.
constexpr double kDeviations = 10;
constexpr double kLargestHalf = 65504;

// The standard deviation of alpha A B, for inputs that are uniform in [-1, 1).
double Spread(const GemmSizes& s) {
  return std::abs(s.alpha) * std::sqrt(static_cast<double>(s.k)) / 3;
}

// A's range, which keeps outputs of fp16 from overflowing.
double RangeOfA(const GemmSizes& s) {
  if (s.output_type != v1::DATA_TYPE_F16) return 1;
  return std::min(1.0, kLargestHalf / 2 / (kDeviations * Spread(s)));
}

// The default looks at an element's neighbours to learn how large its terms are, which an
// activation hides. Here that is known, so a narrow output may be off by its last place alone.
v1::Tolerance ToleranceOf(const GemmSizes& s) {
  const auto k = static_cast<double>(s.k);
  // Additions round, so their errors grow as a root. Matrix instructions may truncate instead.
  const double summing = s.type == v1::DATA_TYPE_F32 ? 4e-7 * std::sqrt(k) : 3e-8 * k;
  const double size = RangeOfA(s) * Spread(s) + std::abs(s.beta) + (s.bias_count() > 0 ? 1 : 0);
  const bool is_half = s.output_type == v1::DATA_TYPE_F16;
  v1::Tolerance tolerance;
  // One step between fp16's subnormal numbers.
  tolerance.set_absolute(size * std::clamp(summing, 5e-5, 1e-2) + (is_half ? 0x1p-24 : 0));
  tolerance.set_relative(is_half ? 0x1p-10 : s.output_type == v1::DATA_TYPE_BF16 ? 0x1p-7 : 1e-5);
  return tolerance;
}

// On inputs from -2 to 2, whether every value on the way to an output is exact in fp32, in any
// order. A narrow output then rounds the same number on both sides.
bool IsExactOnIntegers(const GemmSizes& s) {
  if (s.activation != v1::Gemm::ACTIVATION_NONE && s.activation != v1::Gemm::ACTIVATION_RELU)
    return false;
  const double alpha = std::abs(s.alpha);
  const double beta = std::abs(s.beta);
  const auto k = static_cast<double>(s.k);
  // Every value is a multiple of `step`.
  double step = 1;
  while (std::fmod(alpha, step) != 0 || std::fmod(beta, step) != 0) step /= 2;
  const double added = 2 * beta + 2;
  if (std::max(4 * k, (4 * k * alpha + added) / step) > 0x1p24) return false;
  // A term's standard deviation is 2.5.
  const double largest = alpha * std::min(4 * k, kDeviations * 2.5 * std::sqrt(k)) + added;
  return s.output_type != v1::DATA_TYPE_F16 || largest < kLargestHalf;
}

v1::Program ReferenceOf(const GemmSizes& s) {
  // A block of 64 threads takes a square of this side.
  constexpr int64_t kSide = 32;
  const int64_t squares = s.batch * ((s.m + kSide - 1) / kSide) * ((s.n + kSide - 1) / kSide);
  v1::Program program;
  // It never reads what stands in for a buffer that is not there.
  v1::Launch& launch =
      CallElementwise(program, *program.add_steps(), "gemm_reference.h", "Reference", squares * 64,
                      {"d", "a", "b", s.has_c() ? "c" : "a", s.bias_count() > 0 ? "bias" : "a"});
  DefineTypes(*program.mutable_modules(0), s.type, s.output_type);
  for (const int64_t value : std::initializer_list<int64_t>{
           s.batch, s.m, s.n, s.k, s.a.stride, s.a.row_step(), s.a.column_step(), s.b.stride,
           s.b.row_step(), s.b.column_step(), s.d.stride, s.d.leading,
           s.bias == v1::Gemm::BIAS_ROWS, s.bias == v1::Gemm::BIAS_COLUMNS, s.activation}) {
    launch.add_arguments()->set_value(BytesOf(value));
  }
  for (const float value : {s.alpha, s.beta}) launch.add_arguments()->set_value(BytesOf(value));
  return program;
}

}  // namespace

v1::Problem MakeGemmProblem(const GemmSizes& s) {
  v1::Problem problem;
  *problem.add_buffers() = RandomInput("a", s.a.count(), s.type, RangeOfA(s));
  *problem.add_buffers() = RandomInput("b", s.b.count(), s.type);
  if (s.has_c()) *problem.add_buffers() = RandomInput("c", s.d.count(), s.output_type);
  if (s.bias_count() > 0)
    *problem.add_buffers() = RandomInput("bias", s.bias_count(), s.output_type);
  v1::Buffer& d = *problem.add_buffers() =
      MakeBuffer("d", v1::Buffer::ROLE_OUTPUT, s.d.count(), s.output_type);
  d.mutable_allow()->set_unwritten(!s.d.is_dense());
  // A few different outputs may all be equal by chance, or clipped to 0.
  d.mutable_allow()->set_constant(s.m * s.n < 32 || (s.bias_count() > 0 && s.bias_count() < 32 &&
                                                     s.activation != v1::Gemm::ACTIVATION_NONE));
  *d.mutable_tolerance() = ToleranceOf(s);
  problem.set_exact_on_integers(IsExactOnIntegers(s));
  *problem.mutable_reference() = ReferenceOf(s);
  return problem;
}

}  // namespace tuner
