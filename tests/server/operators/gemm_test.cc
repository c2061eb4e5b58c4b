#include <gmock/gmock.h>

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "common/data/elements.h"
#include "common/device/profiles.h"
#include "server/tasks/formulas.h"
#include "tests/server/operators/operator_cases.h"

namespace tuner {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

void LayOutOddly(v1::Gemm::Matrix& matrix, int64_t rows, int64_t columns, Rng& rng) {
  if (matrix.column_major()) std::swap(rows, columns);
  if (Pick(rng, {0, 0, 1}) == 0) return;
  matrix.set_leading(columns + Pick(rng, {0, 1, 4, 8}));
  matrix.set_batch_stride(rows * matrix.leading() + Pick(rng, {0, 3, 8}));
}

// The `i`th has the transposes `i % 4`.
v1::Gemm OddGemm(v1::DataType type, int i, Rng& rng) {
  v1::Gemm g = Layer(type, Pick(rng, {1, 2, 8, 13, 40, 72, 97}), Pick(rng, {1, 6, 24, 31, 80, 136}),
                     Pick(rng, {1, 7, 24, 66, 131, 200, 520}));
  if (i % 3 == 0) g.set_output_type(Pick<v1::DataType>(rng, {kF32, kF16, kBf16}));
  g.set_batch(Pick(rng, {0, 1, 2, 3}));
  g.mutable_a()->set_column_major(i % 2 == 1);
  g.mutable_b()->set_column_major(i / 2 % 2 == 0);
  LayOutOddly(*g.mutable_a(), g.m(), g.k(), rng);
  LayOutOddly(*g.mutable_b(), g.k(), g.n(), rng);
  LayOutOddly(*g.mutable_d(), g.m(), g.n(), rng);
  if (i % 5 == 0) g.mutable_b()->set_batch_stride(0);
  g.set_alpha(Pick<float>(rng, {1, 1, -0.5, 0.3}));
  g.set_beta(Pick<float>(rng, {0, 0, 1, -1.7}));
  g.set_bias(static_cast<v1::Gemm::Bias>(Pick(rng, {0, 1, 2})));
  g.set_activation(static_cast<v1::Gemm::Activation>((i + i / 6) % 6));
  g.set_constant_b(Pick(rng, {0, 1}) == 1);
  g.set_open_m(g.batch() <= 1 && !g.a().column_major() && Pick(rng, {0, 1}) == 1);
  return g;
}

// A tile of 16 x 16 x 8 that every device can run, and then `more`.
Settings SmallTile(Settings more) {
  more.insert({{"THREAD_M", 2},
               {"THREAD_N", 4},
               {"THREAD_K", 4},
               {"LANES_M", 8},
               {"LANES_N", 4},
               {"SLICES", 2}});
  return more;
}

using GemmOnDevice = OnTarget;

TEST_P(GemmOnDevice, ReferenceIsRightOnOddShapes) {
  for (int i = 0; i < 6; ++i) {
    const v1::Gemm gemm = OddGemm(i < 3 ? kF16 : kF32, i, rng_);
    const Task task = MakeGemmTask(gemm, ProfileWith(1));
    Expect(gemm, task, task.problem.reference());
  }
}

TEST_P(GemmOnDevice, RandomConfigurationsAreRightOnOddShapes) {
  for (int i = 0; i < Cases(8); ++i) {
    ExpectAnyConfiguration(OddGemm(std::array{kF32, kF16, kBf16}[i % 3], i, rng_), i);
  }
}

TEST_P(GemmOnDevice, RarerFormsAreRight) {
  const std::string fused =
      "batch: 2 constant_b: true beta: 2 bias: BIAS_COLUMNS activation: ACTIVATION_RELU";
  EXPECT_TRUE(ExpectWith(Layer(kBf16, 3, 21, 1048, fused), 4, {{"METHOD", 1}}));
  EXPECT_TRUE(ExpectWith(Layer(kF32, 1, 8, 20004), 64, {{"METHOD", 1}, {"SPLITS", kSeveral}}));
  EXPECT_TRUE(
      ExpectWith(Layer(kF16, 20, 10, 20000, fused), 64, {{"SPLITS", kSeveral}, {"SUM", 0}}));
  EXPECT_TRUE(ExpectWith(Layer(kF16, 131, 149, 403, "batch: 2"), 1, {{"ALIGN", 1}}));
  EXPECT_TRUE(ExpectWith(Layer(kF32, 141, 88, 200, "a { column_major: true }"), 1, {{"ALIGN", 1}}));
  EXPECT_TRUE(ExpectWith(Layer(kF32, 601, 136, 16, "batch: 2"), 1, {{"GROUP_M", 8}}));
}

TEST_P(GemmOnDevice, StreamKIsRight) {
  // Of 18 tiles, some are whole and the others have from two to four parts.
  const v1::Gemm gemm = Layer(kF32, 37, 44, 100, "batch: 2 constant_b: true beta: 1");
  for (int sum = 0; sum < (GetParam().backend == v1::BACKEND_OPENCL ? 1 : 2); ++sum) {
    const v1::DeviceProfile device = ProfileWith(sum == 0 ? 7 : 23);
    v1::Program program =
        BuildGemm(gemm, device, ConfigurationOf(SmallTile({{"STREAM", 1 + sum}, {"SUM", sum}})));
    EXPECT_NE(Macro(program, "STREAM"), "0");
    Expect(gemm, MakeGemmTask(gemm, device), program);
  }
}

TEST_P(GemmOnDevice, AnOpenMIsRightFarFromWhereItWasTuned) {
  const v1::DeviceProfile device = ProfileWith(4);
  const v1::Configuration configuration =
      ConfigurationOf(SmallTile({{"ALIGN", 1}, {"SPLITS", 2}, {"GROUP_M", 8}}));
  for (const int64_t m : {1, 150}) {
    const v1::Gemm gemm = Layer(kF16, m, 36, 27, "open_m: true bias: BIAS_ROWS");
    Expect(gemm, MakeGemmTask(gemm, device), BuildGemm(gemm, device, configuration));
  }
}

INSTANTIATE_TEST_SUITE_P(, GemmOnDevice, ::testing::ValuesIn(kBackends),
                         ::testing::PrintToStringParamName());

using MatrixInstructions = GemmOnDevice;

TEST_P(MatrixInstructions, AreRightInEveryTypeAndTranspose) {
  const std::string chip = GetParam().chip;
  std::vector<v1::DataType> types = {kF16, kBf16};
  if (chip == "gfx942") types.push_back(kF32);
  for (const v1::DataType type : types) {
    for (int i = 0; i < 4; ++i) {
      v1::Gemm gemm = Layer(type, Pick(rng_, {24, 37, 72}), Pick(rng_, {40, 67, 104}),
                            Pick(rng_, {136, 201, 264}), "bias: BIAS_COLUMNS");
      gemm.mutable_a()->set_column_major(i % 2 == 1);
      gemm.mutable_b()->set_column_major(i / 2 == 1);
      EXPECT_TRUE(ExpectWith(gemm, 2, {{"METHOD", 2}, {"SWIZZLE", (i + i / 2 + type) % 2}}));
      if (!HasWarpgroups()) continue;
      gemm.set_m(200);
      gemm.set_n(328);
      EXPECT_TRUE(ExpectWith(gemm, 2, {{"METHOD", 3}}));
    }
  }
}

TEST_P(MatrixInstructions, LargeWarpgroupTilesAreRight) {
  if (!HasWarpgroups()) GTEST_SKIP() << "only sm_90 has wgmma";
  const v1::DeviceProfile device = ProfileWith(3);
  const v1::Gemm gemm = Layer(kF16, 130, 264, 584, "constant_b: true beta: 1 bias: BIAS_COLUMNS");
  for (const int stream : {0, 1}) {
    const Settings settings = {
        {"METHOD", 3},  {"THREAD_M", 2}, {"THREAD_N", 64}, {"THREAD_K", 64},   {"LANES_M", 64},
        {"LANES_N", 4}, {"STAGES", 4},   {"SWIZZLE", 1},   {"STREAM", stream}, {"SUM", stream}};
    Expect(gemm, MakeGemmTask(gemm, device), BuildGemm(gemm, device, ConfigurationOf(settings)));
  }
}

INSTANTIATE_TEST_SUITE_P(, MatrixInstructions, ::testing::ValuesIn(kMatrixChips),
                         ::testing::PrintToStringParamName());

TEST(Gemm, OnlyGridsAndWorkspacesFollowAnOpenM) {
  Rng rng(4);
  const v1::DeviceProfile device = BuiltInProfile("h100");
  for (v1::Gemm gemm : {Layer(kF16, 2, 4096, 4096), Layer(kF16, 40, 256, 9000),
                        Layer(kF32, 1000, 999, 1001), Layer(kF32, 128, 6144, 4096)}) {
    gemm.set_constant_b(true);
    const Task task = MakeGemmTask(gemm, device);
    gemm.set_open_m(true);
    for (int i = 0; i < 30; ++i) {
      const v1::Configuration configuration =
          ToConfiguration(task.family.name, *task.family.space, task.family.space->Sample(rng));
      const GemmGrowth growth = GrowthOfGemm(gemm, device, configuration);
      v1::Program grown = BuildGemm(gemm, device, configuration);
      const uint32_t m = 1 + RandomIndex(rng, 3000);
      for (int step = 0; step < grown.steps_size(); ++step) {
        v1::Launch& launch = *grown.mutable_steps(step)->mutable_launch();
        launch.mutable_grid()->set_x(growth.grids.at(step).At(m));
        launch.mutable_arguments()->rbegin()->set_value(BytesOf(m));
      }
      for (v1::Buffer& buffer : *grown.mutable_buffers()) {
        buffer.set_count(growth.buffers.at(buffer.name()).At(m));
      }
      gemm.set_m(m);
      ASSERT_TRUE(grown.SerializeAsString() ==
                  BuildGemm(gemm, device, configuration).SerializeAsString())
          << Trace(task, grown);
    }
  }
}

TEST(Gemm, RefusesToBuildWhatCannotRun) {
  for (const auto& [settings, words] :
       std::vector<std::pair<Settings, std::string>>{{{{"BLOCK", 1}}, "no parameter BLOCK"},
                                                     {{{"LANES_M", 0}}, "LANES_M cannot"},
                                                     {{{"METHOD", 3}}, "METHOD cannot"},
                                                     {{{"SLICES", 256}}, "cannot run"},
                                                     {{{"SUM", 1}}, "cannot run"}}) {
    const v1::Configuration configuration = ConfigurationOf(SmallTile(settings));
    EXPECT_THAT([&] { BuildGemm(Layer(kF32, 8, 8, 8), BuiltInProfile("gfx906"), configuration); },
                ThrowsMessage<InputError>(HasSubstr(words)));
  }
}

TEST(Gemm, IsCheckedExactlyOnlyWhereItIsExact) {
  const auto exact = [](const v1::Gemm& gemm) {
    return MakeGemmTask(gemm, BuiltInProfile("gfx906")).problem.exact_on_integers();
  };
  EXPECT_TRUE(exact(Layer(kBf16, 8, 8, 8192)));
  EXPECT_TRUE(exact(Layer(kF16, 8, 8, 65536, "alpha: 0.125 beta: 3 activation: ACTIVATION_RELU")));
  EXPECT_FALSE(exact(Layer(kF32, 8, 8, 1 << 23)));
  EXPECT_FALSE(exact(Layer(kF32, 8, 8, 64, "alpha: 0.3")));
  EXPECT_FALSE(exact(Layer(kF32, 8, 8, 64, "activation: ACTIVATION_SILU")));
  EXPECT_FALSE(exact(Layer(kF16, 8, 8, 4096, "alpha: 64")));
}

TEST(Gemm, DescribesItself) {
  const v1::DeviceProfile device = BuiltInProfile("gfx906");
  const Task plain = MakeGemmTask(Layer(kF16, 128, 768, 3072), device);
  EXPECT_EQ(plain.name, "gemm-f16-TN-128x768x3072");
  const Task fused = MakeGemmTask(Layer(kBf16, 2, 3, 5,
                                        "output_type: DATA_TYPE_F32 batch: 7 a { leading: 8 } "
                                        "beta: 1 bias: BIAS_ROWS activation: ACTIVATION_GELU"),
                                  device);
  EXPECT_EQ(fused.name, "gemm-bf16-f32-TN-2x3x5-batch7-lda8-beta1-bias_rows-gelu");
  EXPECT_EQ(fused.flops, 2.0 * 7 * 2 * 3 * 5);
}

TEST(Gemm, RejectsWhatIsImpossible) {
  for (const auto& [fields, words] : std::vector<std::pair<std::string, std::string>>{
           {"type: DATA_TYPE_I8", "types must be"},
           {"m: 0", "the size M must be from 1 to 2^30, not 0"},
           {"batch: -1", "the batch"},
           {"a { leading: 15 }", "leading dimension of A must be from 16"},
           {"batch: 2 d { batch_stride: 8 }", "overlap"},
           {"batch: 2 b { batch_stride: -1 }", "batch stride of B"},
           {"d { column_major: true }", "row-major"},
           {"alpha: nan", "alpha"},
           {"m: 1048576 n: 1048576", "the elements of D"}}) {
    const v1::Gemm gemm = Layer(kF32, 4, 8, 16, fields);
    EXPECT_THAT([&] { ValidateGemm(gemm); }, ThrowsMessage<InputError>(HasSubstr(words)));
  }
  EXPECT_NO_THROW(
      ValidateGemm(Layer(kF32, 4, 8, 16, "batch: 2 d { leading: 16 batch_stride: 8 }")));
}

}  // namespace
}  // namespace tuner
