#include "server/operators/convolution_problem.h"

#include <initializer_list>

#include "common/data/elements.h"
#include "server/operators/gemm_problem.h"
#include "server/operators/program_parts.h"

namespace tuner {
namespace {

// One output as a GEMM. It has the same range of data, the same error, and is as exact.
v1::Problem ProblemOfOneSum(const ConvolutionSizes& s) {
  v1::Gemm gemm;
  gemm.set_type(s.type);
  gemm.set_output_type(s.type);
  gemm.set_m(1);
  gemm.set_n(1);
  gemm.set_k(s.terms());
  gemm.set_beta(s.residual ? 1 : 0);
  gemm.set_bias(s.bias ? v1::Gemm::BIAS_COLUMNS : v1::Gemm::BIAS_NONE);
  gemm.set_activation(s.activation);
  return MakeGemmProblem(GemmSizes(gemm));
}

v1::Program ReferenceOf(const ConvolutionSizes& s) {
  constexpr int64_t kPatch = 4;
  const int64_t patches = (s.y.out() * s.x.out() + kPatch - 1) / kPatch;
  // It never touches what stands in for a buffer that is not there.
  const auto given = [](bool present, const char* name) { return present ? name : "input"; };
  v1::Program program;
  v1::Launch& launch =
      CallElementwise(program, *program.add_steps(), "convolution_reference.h", "Reference",
                      s.batch * patches * s.out_channels,
                      {"output", "input", "weights", given(s.bias, "bias"),
                       given(s.residual, "residual"), given(s.normalized, "normalized"),
                       given(s.normalized, "scale"), given(s.normalized, "shift")});
  DefineTypes(*program.mutable_modules(0), s.type, s.type);
  const auto add = [&](int64_t value) {
    launch.add_arguments()->set_value(BytesOf(static_cast<int32_t>(value)));
  };
  for (const auto& [name, size] : s.Dimensions()) add(size);
  for (const int64_t value : std::initializer_list<int64_t>{
           s.in_channels, s.groups, s.nchw, s.bias, s.residual, s.activation, s.normalized}) {
    add(value);
  }
  return program;
}

}  // namespace

v1::Problem MakeConvolutionProblem(const ConvolutionSizes& s) {
  const v1::Problem sum = ProblemOfOneSum(s);
  v1::Problem problem;
  const auto add_weights = [&](const char* name, int64_t count) {
    (*problem.add_buffers() = RandomInput(name, count, s.type)).set_weights(true);
  };
  const auto add_output = [&](const char* name, bool clipped) {
    v1::Buffer& output = *problem.add_buffers() =
        MakeBuffer(name, v1::Buffer::ROLE_OUTPUT, s.output_count(), s.type);
    *output.mutable_tolerance() = sum.buffers().rbegin()->tolerance();
    // A few outputs may all be clipped to 0 by chance, and so may many with a few biases or shifts.
    const int64_t draws = s.bias || s.normalized ? s.out_channels : s.output_count();
    output.mutable_allow()->set_constant(s.output_count() == 1 || (clipped && draws < 32) ||
                                         !s.y.ReachesInput() || !s.x.ReachesInput());
  };
  *problem.add_buffers() =
      RandomInput("input", s.input_count(), s.type, sum.buffers(0).fill().random().high());
  add_weights("weights", s.weight_count());
  if (s.bias) add_weights("bias", s.out_channels);
  if (s.residual) *problem.add_buffers() = RandomInput("residual", s.output_count(), s.type);
  if (s.normalized) {
    add_weights("scale", s.out_channels);
    add_weights("shift", s.out_channels);
    add_output("normalized", true);
  }
  add_output("output", s.activation != v1::Gemm::ACTIVATION_NONE);
  // A scale doubles an integer at most, which a sum of fewer terms has room for.
  problem.set_exact_on_integers(sum.exact_on_integers() && (!s.normalized || s.terms() < 1 << 20));
  *problem.mutable_reference() = ReferenceOf(s);
  return problem;
}

}  // namespace tuner
