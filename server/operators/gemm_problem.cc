#include "server/operators/gemm_problem.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "common/data/elements.h"
#include "server/operators/kernel_sources.h"
#include "server/operators/program_parts.h"

namespace tuner {
namespace {

using v1::Gemm;

// No sum of random terms comes near this many of its standard deviations.
constexpr double kDeviations = 10;
// The scales lie on either side of 1, so that to ignore one, or to swap them, shows.
constexpr double kScalesOfA[] = {0.4, 0.8};
constexpr double kScalesOfB[] = {1.25, 1.75};

struct Format {
  double largest;
  // From one number to the next: as a share of them, and among the subnormal ones.
  double step;
  double least_step;
};

Format FormatOf(v1::DataType type) {
  constexpr double kVast = std::numeric_limits<float>::max();
  switch (type) {
    case v1::DATA_TYPE_F16:
      return {65504, 0x1p-10, 0x1p-24};
    case v1::DATA_TYPE_BF16:
      return {kVast, 0x1p-7, 0};
    case v1::DATA_TYPE_F8_E4M3:
    case v1::DATA_TYPE_F8_E4M3_FNUZ:
      return {240, 0x1p-3, 0x1p-9};
    case v1::DATA_TYPE_F8_E5M2:
    case v1::DATA_TYPE_F8_E5M2_FNUZ:
      return {57344, 0x1p-2, 0x1p-16};
    default:
      // Far more than a step, since nothing rounds the sum just once.
      return {kVast, 1e-5, 0};
  }
}

bool IsScaled(const GemmSizes& s) { return s.scaling != Gemm::SCALING_NONE; }

// The standard deviation of alpha A B at its largest scales, for inputs that are uniform in [-1,
// 1).
double Spread(const GemmSizes& s) {
  const double scale = IsScaled(s) ? kScalesOfA[1] * kScalesOfB[1] : 1;
  return std::abs(s.alpha) * scale * std::sqrt(static_cast<double>(s.k)) / 3;
}

// A's range, which keeps narrow outputs from overflowing.
double RangeOfA(const GemmSizes& s) {
  const double most = FormatOf(s.output_type).largest / 2;
  return most / std::max(most, kDeviations * Spread(s));
}

// How far a right sum may be off, as a share of its spread.
double SummingError(const GemmSizes& s) {
  // TF32 keeps 10 bits of each input, and NVIDIA's instructions for fp8 keep 13 of a short sum.
  if (s.tf32 || IsFp8Type(s.type)) return 6e-3;
  const auto k = static_cast<double>(s.k);
  // Additions round, so their errors grow as a root. Matrix instructions may truncate instead.
  return std::clamp(s.type == v1::DATA_TYPE_F32 ? 4e-7 * std::sqrt(k) : 3e-8 * k, 5e-5, 1e-2);
}

// The default looks at an element's neighbours to learn how large its terms are, which an
// activation hides. Here that is known, so a narrow output may be off by its last place alone.
v1::Tolerance ToleranceOf(const GemmSizes& s) {
  const double size = RangeOfA(s) * Spread(s) + std::abs(s.beta) + (s.bias_count() > 0 ? 1 : 0);
  const Format format = FormatOf(s.output_type);
  v1::Tolerance tolerance;
  tolerance.set_absolute(size * SummingError(s) + format.least_step);
  tolerance.set_relative(format.step);
  return tolerance;
}

// On inputs from -2 to 2, whether every value on the way to an output is exact in fp32, in any
// order. A narrow output then rounds the same number on both sides.
bool IsExactOnIntegers(const GemmSizes& s) {
  if (s.activation != Gemm::ACTIVATION_NONE && s.activation != Gemm::ACTIVATION_RELU &&
      s.activation != Gemm::ACTIVATION_RELU6) {
    return false;
  }
  const double alpha = std::abs(s.alpha);
  const double beta = std::abs(s.beta);
  const auto k = static_cast<double>(s.k);
  // Every value is a multiple of `step`.
  double step = 1;
  while (std::fmod(alpha, step) != 0 || std::fmod(beta, step) != 0) step /= 2;
  const double factor = alpha * (IsScaled(s) ? 4 : 1);
  const double added = 2 * beta + 2;
  if (std::max(4 * k, (4 * k * factor + added) / step) > 0x1p24) return false;
  // A term's standard deviation is 2.5.
  const double largest = factor * std::min(4 * k, kDeviations * 2.5 * std::sqrt(k)) + added;
  return largest < FormatOf(s.output_type).largest;
}

v1::Program ReferenceOf(const GemmSizes& s) {
  // A block takes a square of this side.
  constexpr int64_t kSide = 64;
  constexpr int64_t kThreads = 64;
  constexpr int64_t kMaxBlocks = 65535;
  v1::Program program;
  v1::Module& module = *program.add_modules();
  *module.mutable_source() = KernelSource("gemm_reference.h");
  DefineTypes(module, v1::DATA_TYPE_F32, v1::DATA_TYPE_F32);
  Define(module, "THREADS", kThreads);
  Define(module, "A_TYPE", static_cast<int>(s.type));
  Define(module, "B_TYPE", static_cast<int>(s.b_type));
  Define(module, "BIAS_TYPE", static_cast<int>(s.bias_type));
  Define(module, "D_TYPE", static_cast<int>(s.output_type));

  const int64_t squares = s.batch * ((s.m + kSide - 1) / kSide) * ((s.n + kSide - 1) / kSide);
  // It never reads what stands in for a buffer that is not there.
  v1::Launch& launch =
      Call(program, *program.add_steps(), "Reference", MakeExtent(std::min(squares, kMaxBlocks)),
           kThreads,
           {"d", "a", "b", s.has_c() ? "c" : "a", s.bias_count() > 0 ? "bias" : "a",
            IsScaled(s) ? "scale_a" : "a", IsScaled(s) ? "scale_b" : "a"});
  const int64_t scale_step = !IsScaled(s) ? -1 : s.scaling == Gemm::SCALING_VECTOR ? 1 : 0;
  for (const int64_t value : std::initializer_list<int64_t>{
           s.batch, s.m, s.n, s.k, s.a.stride, s.a.row_step(), s.a.column_step(), s.b.stride,
           s.b.row_step(), s.b.column_step(), s.d.stride, s.d.leading, s.bias == Gemm::BIAS_ROWS,
           s.bias == Gemm::BIAS_COLUMNS, scale_step, s.activation}) {
    launch.add_arguments()->set_value(BytesOf(value));
  }
  for (const float value : {s.alpha, s.beta}) launch.add_arguments()->set_value(BytesOf(value));
  return program;
}

v1::Buffer Scales(const char* name, int64_t count, const double (&range)[2]) {
  v1::Buffer buffer = RandomInput(name, count);
  buffer.mutable_fill()->mutable_random()->set_low(range[0]);
  buffer.mutable_fill()->mutable_random()->set_high(range[1]);
  return buffer;
}

// A few different outputs may all be equal by chance, or clipped.
bool MayBeConstant(const GemmSizes& s) {
  const bool has_few_biases = s.bias_count() < 32;
  if (s.m * s.n < 32 || (s.alpha == 0 && !s.has_c() && has_few_biases)) return true;
  return s.bias_count() > 0 && has_few_biases && s.activation != Gemm::ACTIVATION_NONE;
}

}  // namespace

v1::Problem MakeGemmProblem(const GemmSizes& s) {
  v1::Problem problem;
  *problem.add_buffers() = RandomInput("a", s.a.count(), s.type, RangeOfA(s));
  v1::Buffer& b = *problem.add_buffers() = RandomInput("b", s.b.count(), s.b_type);
  b.set_weights(s.constant_b);
  if (s.has_c()) *problem.add_buffers() = RandomInput("c", s.d.count(), s.output_type);
  if (s.bias_count() > 0) *problem.add_buffers() = RandomInput("bias", s.bias_count(), s.bias_type);
  if (IsScaled(s)) {
    const bool are_vectors = s.scaling == Gemm::SCALING_VECTOR;
    *problem.add_buffers() = Scales("scale_a", are_vectors ? s.m : 1, kScalesOfA);
    *problem.add_buffers() = Scales("scale_b", are_vectors ? s.n : 1, kScalesOfB);
  }
  v1::Buffer& d = *problem.add_buffers() =
      MakeBuffer("d", v1::Buffer::ROLE_OUTPUT, s.d.count(), s.output_type);
  d.mutable_allow()->set_unwritten(!s.d.is_dense());
  d.mutable_allow()->set_constant(MayBeConstant(s));
  *d.mutable_tolerance() = ToleranceOf(s);
  problem.set_exact_on_integers(IsExactOnIntegers(s));
  *problem.mutable_reference() = ReferenceOf(s);
  return problem;
}

}  // namespace tuner
