#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>

#include <cmath>

#include "common/device/compiler.h"
#include "common/library/version.h"
#include "common/program/executor.h"
#include "server/operators/gemm_problem.h"
#include "server/operators/kernel_sources.h"
#include "tests/common/library/library_harness.h"

namespace tuner {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using v1::Gemm;

v1::LibraryCall Call(const std::string& gemm, v1::DataType type = v1::DATA_TYPE_F16) {
  v1::LibraryCall call;
  call.mutable_gemm()->set_type(type);
  call.mutable_gemm()->set_output_type(type);
  Gemm more;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(gemm, &more));
  call.mutable_gemm()->MergeFrom(more);
  return call;
}

class GemmLibraryTest : public LibraryTest {
 protected:
  // Loads its problem, and returns the right output.
  std::vector<double> Prepare(const v1::LibraryCall& call, bool integers = false) {
    const GemmSizes s(call.gemm());
    v1::Problem problem = MakeGemmProblem(s);
    if (integers) problem.mutable_buffers()->rbegin()->clear_tolerance();
    Load(problem, integers);
    std::vector<double> d(s.d.count(), NAN);
    for (int64_t i = 0; i < s.batch * s.m * s.n; ++i) {
      const int64_t matrix = i / s.n / s.m;
      const int64_t row = i / s.n % s.m;
      const int64_t column = i % s.n;
      const double* a = &Input("a")[matrix * s.a.stride + row * s.a.row_step()];
      const double* b = &Input("b")[matrix * s.b.stride + column * s.b.column_step()];
      const int64_t a_step = s.a.column_step();
      const int64_t b_step = s.b.row_step();
      double x = 0;
      for (int64_t term = 0; term < s.k; ++term) x += a[term * a_step] * b[term * b_step];
      x *= s.alpha;
      if (s.scaling == Gemm::SCALING_TENSOR) x *= Input("scale_a")[0] * Input("scale_b")[0];
      if (s.scaling == Gemm::SCALING_VECTOR) x *= Input("scale_a")[row] * Input("scale_b")[column];
      const int64_t place = matrix * s.d.stride + row * s.d.leading + column;
      if (s.has_c()) x += s.beta * Input("c")[place];
      if (s.bias_count() > 0) x += Input("bias")[s.bias == Gemm::BIAS_ROWS ? row : column];
      d[place] = Activated(x, s.activation);
    }
    return d;
  }

  std::string Check(LibraryStep& step, const std::vector<double>& expected) {
    return Mismatch(Output([&] { step.Run(); }), expected);
  }

  void ExpectRight(const v1::LibraryCall& call) {
    const std::string name = GemmSizes(call.gemm()).Name();
    const std::vector<double> expected = Prepare(call);
    EXPECT_NO_THROW(EXPECT_EQ(Check(*Bind(call), expected), "") << name) << name;
  }

  void ExpectReferenceRight(const v1::LibraryCall& call) {
    const std::vector<double> expected = Prepare(call);
    const GemmSizes sizes(call.gemm());
    const v1::Program program = MakeGemmProblem(sizes).reference();
    const TemporaryDirectory root;
    for (const v1::SourceTree::File& file : program.modules(0).source().files()) {
      WriteFile(root.path() / file.path(), KernelBlobs().at(file.content()));
    }
    const v1::DeviceProfile& profile = device_->info().profile();
    const std::vector binaries = {
        OpenCompiler(profile.backend())->Compile(program.modules(0), root.path(), profile)};
    Executor executor(*device_, program, binaries, Finder());
    EXPECT_EQ(Mismatch(Output([&] { executor.Run(); }), expected), "") << sizes.Name();
  }

  v1::LibraryCall Fp8(const std::string& gemm) const {
    v1::LibraryCall call = Call("b { column_major: true } " + gemm, v1::DATA_TYPE_F8_E4M3);
    UseDeviceFp8(*call.mutable_gemm(), device_->info().profile());
    return call;
  }
};

TEST_P(GemmLibraryTest, IsRightInEveryLayout) {
  for (int i = 0; i < 36; ++i) {
    v1::LibraryCall call = Call("", static_cast<v1::DataType>(1 + i % 3));
    Gemm& g = *call.mutable_gemm();
    if (Pick({0, 0, 1}) == 1) g.set_output_type(v1::DATA_TYPE_F32);
    g.set_m(Pick({1, 7, 40}));
    g.set_n(Pick({1, 13, 48}));
    g.set_k(Pick({1, 31, 256}));
    g.set_batch(Pick({0, 1, 3}));
    g.mutable_a()->set_column_major(i % 2 == 1);
    g.mutable_b()->set_column_major(i % 4 >= 2);
    for (Gemm::Matrix* matrix : {g.mutable_a(), g.mutable_b(), g.mutable_d()}) {
      matrix->set_leading(Pick({0, 0, 259, 264}));
    }
    if (Pick({0, 0, 1}) == 1) g.mutable_b()->set_batch_stride(0);
    if (Pick({0, 0, 1}) == 1) g.mutable_d()->set_batch_stride(11000);
    g.set_alpha(static_cast<float>(Pick({2, 2, -3, 0})) / 2);
    g.set_beta(static_cast<float>(Pick({0, 0, 2, -1})) / 2);
    if (Is("cublaslt") && g.alpha() == 0 && g.beta() == 1) {
      EXPECT_THROW(Bind(call), Unsupported);
    } else {
      ExpectRight(call);
    }
  }
}

TEST_P(GemmLibraryTest, FusesWhatItCanExactlyAndRefusesTheRest) {
  const bool has_silu = Is("hipblaslt") && GetParam().rocm == std::string("7");
  for (const v1::DataType type : {v1::DATA_TYPE_F16, v1::DATA_TYPE_BF16, v1::DATA_TYPE_F32}) {
    for (int i = 1; i < 18; ++i) {
      v1::LibraryCall call = Call("m: 24 n: 40 k: 64 b { column_major: true }", type);
      Gemm& g = *call.mutable_gemm();
      g.set_bias(static_cast<Gemm::Bias>(i % 3));
      g.set_activation(static_cast<Gemm::Activation>(i / 3));
      const bool lacks = g.activation() == Gemm::ACTIVATION_GELU ||
                         g.activation() == Gemm::ACTIVATION_RELU6 ||
                         (g.activation() == Gemm::ACTIVATION_SILU && !has_silu);
      if (Is("rocblas") || g.bias() == Gemm::BIAS_ROWS || lacks) {
        Prepare(call);
        EXPECT_THROW(Bind(call), Unsupported) << GemmSizes(g).Name();
      } else {
        ExpectRight(call);
      }
    }
  }
}

TEST_P(GemmLibraryTest, ScalesFp8) {
  for (const char* rest :
       {"output_type: DATA_TYPE_BF16 scaling: SCALING_TENSOR",
        "output_type: DATA_TYPE_BF16 scaling: SCALING_VECTOR bias: BIAS_COLUMNS",
        "output_type: DATA_TYPE_F16 b_type: DATA_TYPE_F8_E5M2 beta: 1",
        "output_type: DATA_TYPE_F32 bias: BIAS_COLUMNS bias_type: DATA_TYPE_BF16",
        "scaling: SCALING_TENSOR"}) {
    const v1::LibraryCall call = Fp8(std::string("m: 48 n: 64 k: 1024 ") + rest);
    if (Is("rocblas")) {
      EXPECT_THROW(Bind(call), Unsupported);
    } else {
      ExpectRight(call);
    }
  }
}

TEST_P(GemmLibraryTest, TheReferenceKnowsEveryType) {
  if (Is("rocblas")) GTEST_SKIP() << "it would be the same again";
  ExpectReferenceRight(
      Fp8("m: 70 n: 65 k: 290 b_type: DATA_TYPE_F8_E5M2 scaling: SCALING_VECTOR "
          "bias: BIAS_COLUMNS bias_type: DATA_TYPE_F16"));
  ExpectReferenceRight(
      Fp8("m: 9 n: 33 k: 40 output_type: DATA_TYPE_F8_E5M2 beta: 1 batch: 2 "
          "a { column_major: true } scaling: SCALING_TENSOR "
          "activation: ACTIVATION_RELU6"));
}

TEST_P(GemmLibraryTest, UsesTf32OnlyIfAsked) {
  ExpectRight(Call("m: 128 n: 128 k: 512 tf32: true", v1::DATA_TYPE_F32));
  ExpectRight(Call("m: 128 n: 128 k: 512", v1::DATA_TYPE_F32));
}

TEST_P(GemmLibraryTest, EverySolutionIsRightAndIsFoundAgainByItsName) {
  // So long a K is split.
  for (const char* shape : {"m: 16 n: 64 k: 8192 b { column_major: true }", "m: 33 n: 72 k: 200"}) {
    const v1::LibraryCall call = Call(shape, v1::DATA_TYPE_BF16);
    const std::vector<double> expected = Prepare(call);
    const std::vector<std::string> solutions = Bind(call)->Solutions();
    ASSERT_GE(solutions.size(), 2);
    EXPECT_EQ(Bind(call)->solution(), Is("rocblas") ? "" : solutions[0]);
    for (const std::string& solution : solutions) {
      const std::unique_ptr<LibraryStep> step = Bind(call, solution);
      EXPECT_EQ(step->solution(), solution);
      EXPECT_EQ(Check(*step, expected), "") << solution;
    }
    for (const char* bad : {"77777", "1001x", "algo", "algo1-tile99999", "#x", "#999", "-"}) {
      EXPECT_THROW(Bind(call, bad), Unsupported) << bad;
    }
    EXPECT_EQ(Bind(call, "#0")->solution(), Bind(call)->solution());
    if (Is("rocblas")) continue;
    EXPECT_EQ(Bind(call, "#1")->solution(), solutions[1]);
  }
}

TEST_P(GemmLibraryTest, IsExactOnIntegersAndCanBeRecorded) {
  const v1::LibraryCall call = Call("m: 8 n: 64 k: 4096 output_type: DATA_TYPE_F32");
  const std::vector<double> expected = Prepare(call, true);
  const std::unique_ptr<LibraryStep> step = Bind(call);
  EXPECT_EQ(Check(*step, expected), "");
  EXPECT_EQ(Mismatch(Output(device_->Record([&] { step->Run(); })), expected), "");
}

TEST_P(GemmLibraryTest, TakesOtherBuffers) {
  v1::LibraryCall call = Call("m: 16 n: 16 k: 16");
  const std::vector<double> expected = Prepare(call);
  call.set_library(GetParam().library);
  v1::LibraryCall::Binding& binding = *call.add_bindings();
  binding.set_name("a");
  binding.set_buffer("activations");
  const auto step = BindLibraryCall(*device_, call, [&](const std::string& name) -> const Memory& {
    EXPECT_NE(name, "a");
    return Finder()(name == "activations" ? "a" : name);
  });
  EXPECT_EQ(Check(*step, expected), "");
}

INSTANTIATE_TEST_SUITE_P(, GemmLibraryTest,
                         testing::Values(Host{"hipblaslt", "gfx942", "6"},
                                         Host{"hipblaslt", "gfx950", "7"},
                                         Host{"rocblas", "gfx90a", "6"},
                                         Host{"rocblas", "gfx90a", "7"}, Host{"cublaslt"}),
                         testing::PrintToStringParamName());

using HipblasltTest = GemmLibraryTest;

TEST_P(HipblasltTest, ListsItsFavouritesAndThenAllThatFit) {
  Set("HIP_DOUBLE_SOLUTIONS", "4,9,3,1,8,2");
  const v1::LibraryCall call = Call("m: 8 n: 5 k: 5");
  Prepare(call);
  EXPECT_THAT(Bind(call)->Solutions(), ElementsAre("1004", "1003", "1001", "1002", "1008"));
  EXPECT_THROW(Bind(call, "1009"), Unsupported);
  EXPECT_THROW(Bind(Call("m: 7 n: 5 k: 5"), "1008"), Unsupported);
}

TEST_P(HipblasltTest, TheToleranceCatchesALostTerm) {
  Set("HIP_DOUBLE_SOLUTIONS", "1,5");
  for (const v1::LibraryCall& call :
       {Call("m: 16 n: 32 k: 4096", v1::DATA_TYPE_BF16),
        Call("m: 16 n: 32 k: 4096 tf32: true", v1::DATA_TYPE_F32),
        Fp8("m: 16 n: 32 k: 4096 output_type: DATA_TYPE_BF16 scaling: SCALING_VECTOR")}) {
    const std::vector<double> expected = Prepare(call);
    EXPECT_NE(Check(*Bind(call, "1005"), expected), "");
  }
}

TEST_P(HipblasltTest, RefusesTheOtherKindOfFp8) {
  const v1::LibraryCall call = Call("m: 16 n: 16 k: 16", v1::DATA_TYPE_F8_E4M3);
  Prepare(call);
  EXPECT_THROW(Bind(call), Unsupported);
}

TEST_P(HipblasltTest, SaysWhichBuildItIsOrWhereItLooked) {
  EXPECT_EQ(ReadLibraryVersion("hipblaslt"), "0.12.1-d0b1e000");
  EXPECT_THAT([] { ReadLibraryVersion("rocblas"); },
              ThrowsMessage<Unsupported>(HasSubstr("hip_double/librocblas.so.4")));
  Set("TUNER_MIOPEN_LIBRARY", TUNER_BINARY_DIR "/tests/library_doubles/librocblas.so");
  EXPECT_THAT([] { ReadLibraryVersion("miopen"); },
              ThrowsMessage<Unsupported>(HasSubstr("lacks miopenGetVersion")));
}

INSTANTIATE_TEST_SUITE_P(, HipblasltTest, testing::Values(Host{"hipblaslt", "gfx942", "6"}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace tuner
