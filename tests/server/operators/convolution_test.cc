#include <gmock/gmock.h>

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "common/device/profiles.h"
#include "tests/server/operators/operator_cases.h"

namespace tuner {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

// The `i`th has the type `i % 3` and the layout `i / 2 % 2`.
v1::Convolution OddConvolution(int i, bool depthwise, Rng& rng) {
  while (true) {
    const int64_t groups = depthwise ? Pick(rng, {2, 7, 8, 36}) : Pick(rng, {1, 1, 2, 3});
    v1::Convolution c = Conv(
        std::array{kF32, kF16, kBf16}[i % 3],
        {.n = Pick(rng, {1, 1, 2, 3}),
         .c = groups * (depthwise ? 1 : Pick(rng, {2, 3, 4, 20, 37, 64})),
         .h = Pick(rng, {1, 5, 8, 13}),
         .w = Pick(rng, {1, 4, 7, 11}),
         .k = groups * (depthwise ? Pick(rng, {1, 1, 1, 2, 3}) : Pick(rng, {1, 2, 7, 12, 32, 35})),
         .y = Pick(rng, {1, 2, 3, 4}),
         .x = Pick(rng, {1, 3, 5}),
         .p = Pick(rng, {0, 1, 3}),
         .q = Pick(rng, {0, 1, 2}),
         .u = Pick(rng, {1, 1, 2, 3}),
         .v = Pick(rng, {1, 1, 2}),
         .l = Pick(rng, {1, 1, 2}),
         .j = Pick(rng, {1, 1, 3}),
         .g = groups});
    c.set_layout(static_cast<v1::Convolution::Layout>(i / 2 % 2));
    if (Pick(rng, {0, 1}) == 1) c.set_pad_bottom(Pick(rng, {0, 1, 2}));
    if (Pick(rng, {0, 1}) == 1) c.set_pad_right(Pick(rng, {0, 1, 2}));
    c.set_bias(Pick(rng, {0, 1}) == 1);
    c.set_residual(Pick(rng, {0, 1}) == 1);
    c.set_normalized(Pick(rng, {0, 1}) == 1);
    c.set_activation(static_cast<v1::Gemm::Activation>(Pick(rng, {0, 0, 1, 4, 5})));
    try {
      ValidateConvolution(c);
      return c;
    } catch (const InputError&) {
      continue;
    }
  }
}

using ConvolutionOnDevice = OnTarget;

TEST_P(ConvolutionOnDevice, ReferenceIsRightOnOddShapes) {
  for (int i = 0; i < 6; ++i) {
    const v1::Convolution convolution = OddConvolution(i, i == 5, rng_);
    const Task task = TaskOf(convolution, ProfileWith(1));
    Expect(convolution, task, task.problem.reference());
  }
}

TEST_P(ConvolutionOnDevice, RandomConfigurationsAreRightOnOddShapes) {
  for (int i = 0; i < Cases(8); ++i) ExpectAnyConfiguration(OddConvolution(i, false, rng_), i);
}

TEST_P(ConvolutionOnDevice, DepthwiseIsRightOnOddShapes) {
  for (int i = 0; i < Cases(5); ++i) ExpectAnyConfiguration(OddConvolution(i, true, rng_), i);
}

TEST_P(ConvolutionOnDevice, DefaultsAreRightOnEdgeCases) {
  for (const v1::Convolution& convolution :
       {Conv(kF32, {}),
        Conv(kF16,
             {.c = 3, .h = 20, .w = 20, .k = 16, .y = 7, .x = 7, .p = 3, .q = 3, .u = 2, .v = 2}),
        Conv(kF32, {.n = 2, .c = 64, .h = 8, .w = 8, .k = 64, .g = 2}, kFused),
        Conv(kBf16, {.n = 3, .c = 9, .h = 4, .w = 6, .k = 8}, "layout: LAYOUT_NCHW"),
        Conv(kF32, {.c = 4, .k = 3, .p = 1, .u = 2})}) {
    const Task task = TaskOf(convolution, device_->info().profile());
    Expect(convolution, task, Build(task, task.baseline));
  }
}

TEST_P(ConvolutionOnDevice, EveryWayToSumSplitsIsRight) {
  const v1::Convolution convolution =
      Conv(kF32, {.c = 260, .h = 5, .w = 5, .k = 24, .y = 3, .x = 3, .p = 1, .q = 1}, kFused);
  const int ways = GetParam().backend == v1::BACKEND_OPENCL ? 1 : HasWarpgroups() ? 3 : 2;
  for (int sum = 0; sum < ways; ++sum) {
    EXPECT_TRUE(ExpectWith(convolution, 64, {{"SPLITS", kSeveral}, {"SUM", sum}})) << sum;
  }
}

INSTANTIATE_TEST_SUITE_P(, ConvolutionOnDevice, ::testing::ValuesIn(kBackends),
                         ::testing::PrintToStringParamName());

using ConvolutionByMatrixInstructions = OnTarget;

TEST_P(ConvolutionByMatrixInstructions, IsRightInBothLayouts) {
  const std::string nchw = "layout: LAYOUT_NCHW";
  for (const v1::Convolution& convolution :
       {Conv(kF16, {.n = 2, .c = 24, .h = 9, .w = 11, .k = 72, .y = 3, .x = 3, .p = 1, .q = 1},
             kFused),
        Conv(kBf16, {.c = 38, .h = 14, .w = 13, .k = 100, .y = 2, .x = 3, .q = 1, .g = 2}, nchw),
        Conv(kF16, {.n = 3, .c = 136, .h = 8, .w = 7, .k = 64}, nchw + kFused)}) {
    EXPECT_TRUE(ExpectWith(convolution, 2, {{"METHOD", 2}}));
    EXPECT_TRUE(!HasWarpgroups() || ExpectWith(convolution, 2, {{"METHOD", 3}}));
  }
}

TEST_P(ConvolutionByMatrixInstructions, CoalescedStoresAreRight) {
  for (const int64_t filters : {72, 134}) {
    const v1::Convolution convolution =
        Conv(kF16, {.n = 2, .c = 64, .h = 11, .w = 9, .k = filters}, kFused);
    EXPECT_TRUE(ExpectWith(convolution, 2, {{"COALESCE", 1}}));
  }
}

INSTANTIATE_TEST_SUITE_P(, ConvolutionByMatrixInstructions, ::testing::ValuesIn(kMatrixChips),
                         ::testing::PrintToStringParamName());

TEST(Convolution, OffsetsWidenForLargeTensors) {
  for (const auto& [flags, index] : {std::pair(kStem, "u32"), std::pair(kHuge, "u64")}) {
    const Task task = TaskOf(Conv(kF32, flags), BuiltInProfile("mi300x"));
    v1::Program program = Build(task, task.baseline);
    EXPECT_EQ(Macro(program, "INDEX"), index);
  }
}

TEST(Convolution, DescribesItself) {
  const Task stem = TaskOf(Conv(kF32, kStem), BuiltInProfile("gfx906"));
  EXPECT_EQ(stem.name, "conv-1x224x224x3-k64-f7-p3-s2");
  EXPECT_EQ(stem.flops, 2.0 * 112 * 112 * 64 * 7 * 7 * 3);
  const Task fused =
      TaskOf(Conv(kF16, kDepthwise, std::string("layout: LAYOUT_NCHW pad_right: 0") + kFused),
             BuiltInProfile("gfx906"));
  EXPECT_EQ(fused.name,
            "conv-f16-nchw-1x56x56x144-k144-f3-p1-e1x0-g144-bias-residual-relu6-normalized");
  EXPECT_EQ(fused.flops, 2.0 * 56 * 55 * 144 * 3 * 3);
  std::vector<std::string> weights;
  for (const v1::Buffer& buffer : fused.problem.buffers()) {
    if (buffer.weights()) weights.push_back(buffer.name());
  }
  EXPECT_THAT(weights, ElementsAre("weights", "bias", "scale", "shift"));
}

TEST(Convolution, AllowsAConstantOutputOnlyWhereItIsRight) {
  const auto allowed = [](const ConvolutionFlags& flags) {
    const Task task = TaskOf(Conv(kF32, flags), BuiltInProfile("gfx906"));
    return task.problem.buffers().rbegin()->allow().constant();
  };
  EXPECT_FALSE(allowed(kStem));
  EXPECT_FALSE(allowed({.k = 2, .p = 2, .u = 2}));
  EXPECT_TRUE(allowed({.k = 2, .p = 1, .u = 2}));
  EXPECT_TRUE(allowed({.c = 5}));
}

TEST(Convolution, RejectsImpossibleSizes) {
  for (const auto& [flags, words] : std::vector<std::pair<ConvolutionFlags, std::string>>{
           {{.n = 0}, "the batch must be from 1 to 2^30, not 0"},
           {{.q = -1}, "padding in width"},
           {{.c = 4, .k = 3, .g = 2}, "2 groups do not divide"},
           {{.u = 0}, "stride in height"},
           {{.l = INT64_MAX}, "dilation in height"},
           {{.w = 4, .x = 3, .j = 2}, "the filter spans 5 in width"},
           {{.n = 1 << 20, .c = 1 << 20}, "the input's elements"},
           {{.n = 1 << 30, .h = 1 << 30, .w = 1 << 30}, "the output's pixels"}}) {
    const v1::Convolution convolution = Conv(kF32, flags);
    EXPECT_THAT([&] { ValidateConvolution(convolution); },
                ThrowsMessage<InputError>(HasSubstr(words)));
  }
  EXPECT_THROW(ValidateConvolution(Conv(v1::DATA_TYPE_I8, kStem)), InputError);
}

}  // namespace
}  // namespace tuner
