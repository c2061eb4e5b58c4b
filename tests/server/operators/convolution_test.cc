#include "server/operators/convolution.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "common/device/profiles.h"
#include "tests/server/operators/convolution_harness.h"

namespace tuner {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr ConvolutionFlags kStem = {
    .c = 3, .h = 224, .w = 224, .k = 64, .y = 7, .x = 7, .p = 3, .q = 3, .u = 2, .v = 2};
constexpr ConvolutionFlags kDeep = {
    .c = 512, .h = 7, .w = 7, .k = 512, .y = 3, .x = 3, .p = 1, .q = 1};
constexpr ConvolutionFlags kHuge = {
    .n = 700, .c = 64, .h = 224, .w = 224, .k = 64, .y = 3, .x = 3, .p = 1, .q = 1};

ConvolutionFlags OddShape(Rng& rng) {
  while (true) {
    const ConvolutionFlags f = {.n = Pick(rng, {1, 1, 2, 3}),
                                .c = Pick(rng, {1, 3, 4, 20, 37, 64, 131, 200}),
                                .h = Pick(rng, {1, 5, 8, 13}),
                                .w = Pick(rng, {1, 4, 7, 11}),
                                .k = Pick(rng, {1, 2, 7, 12, 32, 67}),
                                .y = Pick(rng, {1, 2, 3}),
                                .x = Pick(rng, {1, 3, 5}),
                                .p = Pick(rng, {0, 1, 3}),
                                .q = Pick(rng, {0, 1, 2}),
                                .u = Pick(rng, {1, 1, 2, 3}),
                                .v = Pick(rng, {1, 1, 2}),
                                .l = Pick(rng, {1, 1, 2}),
                                .j = Pick(rng, {1, 1, 3})};
    if ((f.y - 1) * f.l < f.h + 2 * f.p && (f.x - 1) * f.j < f.w + 2 * f.q) return f;
  }
}

class ConvolutionOnDevice : public OperatorTest, public ::testing::WithParamInterface<v1::Backend> {
 protected:
  void SetUp() override { Open(GetParam()); }

  Task TaskFor(const ConvolutionFlags& flags, uint32_t units) const {
    return MakeConvolutionTask(MakeConvolution(flags), ProfileWith(units));
  }

  void Expect(const ConvolutionFlags& flags, const Task& task, const v1::Program& program) {
    SCOPED_TRACE(Trace(task, program));
    const ConvolutionCheck check(flags, rng_);
    check.Expect(RunTwice(task, program, check.inputs()));
  }
};

TEST_P(ConvolutionOnDevice, ReferenceIsRightOnOddShapes) {
  for (int i = 0; i < 8; ++i) {
    const ConvolutionFlags flags = OddShape(rng_);
    const Task task = TaskFor(flags, 1);
    Expect(flags, task, task.problem.reference());
  }
}

TEST_P(ConvolutionOnDevice, RandomConfigurationsAreRightOnOddShapes) {
  for (int i = 0; i < 24; ++i) {
    const ConvolutionFlags flags = OddShape(rng_);
    const Task task = TaskFor(flags, i % 3 == 0 ? 1 : 64);
    v1::Program program = Build(task, task.family.space->Sample(rng_));
    // Tensors that need this form are too large for a test.
    if (i % 4 == 0) Macro(program, "INDEX") = "u64";
    Expect(flags, task, program);
  }
}

TEST_P(ConvolutionOnDevice, DefaultsAreRightOnEdgeCases) {
  for (const ConvolutionFlags& flags : std::vector<ConvolutionFlags>{
           {},
           {.c = 3, .h = 20, .w = 20, .k = 16, .y = 7, .x = 7, .p = 3, .q = 3, .u = 2, .v = 2},
           {.n = 2, .c = 64, .h = 8, .w = 8, .k = 64},
           {.c = 8, .h = 9, .w = 9, .k = 8, .u = 2, .v = 2},
           {.c = 4, .k = 3, .p = 1, .u = 2}}) {
    const Task task = TaskFor(flags, device_->info().profile().compute_units());
    Expect(flags, task, Build(task, task.baseline));
  }
}

TEST_P(ConvolutionOnDevice, EveryWayToSumSplitsIsRight) {
  const ConvolutionFlags flags = {
      .c = 260, .h = 5, .w = 5, .k = 22, .y = 3, .x = 3, .p = 1, .q = 1};
  const Task task = TaskFor(flags, 64);
  std::set<std::string> checked;
  for (int i = 0; i < 300; ++i) {
    v1::Program program = Build(task, task.family.space->Sample(rng_));
    if (Macro(program, "SPLITS") != "1" && checked.insert(Macro(program, "SUM")).second) {
      Expect(flags, task, program);
    }
  }
  EXPECT_EQ(checked.size(), task.family.space->parameters().back().values.size());
}

INSTANTIATE_TEST_SUITE_P(, ConvolutionOnDevice,
                         ::testing::Values(v1::BACKEND_OPENCL, v1::BACKEND_HIP, v1::BACKEND_CUDA),
                         [](const auto& test) { return v1::Backend_Name(test.param); });

// What is amiss with the real compiler's objects for a few shapes, a line for each fault.
std::string AmdComplaints(const v1::DeviceProfile& device) {
  std::string complaints;
  const auto compiler = OpenCompiler(v1::BACKEND_HIP);
  Rng rng(2);
  for (const ConvolutionFlags& flags : {kStem, kDeep, kHuge}) {
    const Task task = MakeConvolutionTask(MakeConvolution(flags), device);
    for (const Config& config : {task.baseline, task.family.space->Sample(rng)}) {
      complaints += Complaints(*compiler, device, task, config);
    }
  }
  return complaints;
}

class ConvolutionForAmd : public ::testing::TestWithParam<const char*> {};

TEST_P(ConvolutionForAmd, CompilesWithoutScratchAndFits) {
  ExpectNoComplaints([] { return AmdComplaints(BuiltInProfile(GetParam())); });
}

INSTANTIATE_TEST_SUITE_P(, ConvolutionForAmd,
                         ::testing::Values("gfx803", "gfx906", "gfx90a", "gfx1030"),
                         [](const auto& test) { return test.param; });

TEST(Convolution, SpacesFitTheirDevicesUpToTheLimits) {
  v1::DeviceProfile small;
  small.set_backend(v1::BACKEND_OPENCL);
  small.set_max_threads_per_block(64);
  small.set_max_shared_bytes(16 << 10);
  constexpr int64_t kMost = 1 << 30;
  Rng rng(3);
  for (const v1::DeviceProfile& device :
       {BuiltInProfile("mi300x"), BuiltInProfile("h100"), small}) {
    for (const ConvolutionFlags& flags : {kStem,
                                          kDeep,
                                          kHuge,
                                          {},
                                          {.n = kMost, .h = 4},
                                          {.c = kMost, .k = 8},
                                          {.n = 8, .k = kMost}}) {
      const Task task = MakeConvolutionTask(MakeConvolution(flags), device);
      SCOPED_TRACE(task.name + " on " + device.name());
      EXPECT_TRUE(task.family.space->Contains(task.baseline));
      ExpectFits(device, task.problem.reference());
      for (int i = 0; i < 20; ++i) ExpectFits(device, Build(task, task.family.space->Sample(rng)));
    }
  }
}

TEST(Convolution, BaselineMinimisesTheEstimateThatSearchSees) {
  const Task task = MakeConvolutionTask(MakeConvolution(kDeep), BuiltInProfile("h100"));
  const Space& space = *task.family.space;
  const Expression& estimate = task.family.features.front();
  const double least = estimate.EvaluateNumber(space.Values(task.baseline));
  space.Enumerate([&](const Config& config) {
    const std::vector<Value> values = space.Values(config);
    EXPECT_GE(estimate.EvaluateNumber(values), least * (1 - 1e-12));
    for (const Expression& feature : task.family.features)
      EXPECT_GT(feature.EvaluateNumber(values), 0);
    return !HasFailure();
  });
}

TEST(Convolution, OffsetsWidenForLargeTensors) {
  for (const auto& [flags, index] : {std::pair(kStem, "u32"), std::pair(kHuge, "u64")}) {
    const Task task = MakeConvolutionTask(MakeConvolution(flags), BuiltInProfile("mi300x"));
    v1::Program program = Build(task, task.baseline);
    EXPECT_EQ(Macro(program, "INDEX"), index);
  }
}

TEST(Convolution, DescribesItself) {
  const Task task = MakeConvolutionTask(MakeConvolution(kStem), BuiltInProfile("gfx906"));
  EXPECT_EQ(task.name, "conv-1x224x224x3-k64-f7-p3-s2");
  EXPECT_EQ(task.flops, 2.0 * 112 * 112 * 64 * 7 * 7 * 3);
}

TEST(Convolution, AllowsAConstantOutputOnlyWhereItIsRight) {
  const auto allowed = [](const ConvolutionFlags& flags) {
    const Task task = MakeConvolutionTask(MakeConvolution(flags), BuiltInProfile("gfx906"));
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
           {{.u = 0}, "stride in height"},
           {{.l = INT64_MAX}, "dilation in height"},
           {{.w = 4, .x = 3, .j = 2}, "the filter spans 5 in width"},
           {{.n = 1 << 20, .c = 1 << 20}, "the input's elements"},
           {{.n = 1 << 30, .h = 1 << 30, .w = 1 << 30}, "the output's pixels"}}) {
    const v1::Convolution convolution = MakeConvolution(flags);
    EXPECT_THAT([&] { ValidateConvolution(convolution); },
                ThrowsMessage<InputError>(HasSubstr(words)));
  }
  v1::Convolution half = MakeConvolution(kStem);
  half.set_type(v1::DATA_TYPE_F16);
  EXPECT_THROW(ValidateConvolution(half), InputError);
}

}  // namespace
}  // namespace tuner
