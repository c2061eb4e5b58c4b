#include <vector>

#include "common/device/profiles.h"
#include "tests/server/operators/operator_cases.h"

namespace tuner {
namespace {

TEST(OperatorSpaces, FitTheirDevicesUpToTheLimits) {
  v1::DeviceProfile small;
  small.set_backend(v1::BACKEND_OPENCL);
  small.set_max_threads_per_block(64);
  small.set_max_shared_bytes(16 << 10);
  constexpr int64_t kMost = 1 << 30;
  Rng rng(3);
  for (const v1::DeviceProfile& device :
       {BuiltInProfile("mi300x"), BuiltInProfile("gfx1100-wave64"), BuiltInProfile("gfx906-opencl"),
        BuiltInProfile("mali-g52"), BuiltInProfile("h100"), small}) {
    const auto expect_fits = [&](const auto& work) {
      const Task task = TaskOf(work, device);
      SCOPED_TRACE(task.name + " on " + device.name());
      EXPECT_TRUE(task.family.space->Contains(task.baseline));
      ExpectFits(device, task.problem.reference());
      for (int i = 0; i < 20; ++i) ExpectFits(device, Build(task, task.family.space->Sample(rng)));
    };
    for (const v1::Gemm& gemm :
         {Layer(kF32, 1, 1, 1), Layer(kF16, 1, 1, 1, "a { column_major: true } batch: 33554432"),
          Layer(kF16, kMost, 1, 7, "batch: 4 a { batch_stride: 0 }"), Layer(kBf16, 1, kMost, 8),
          Layer(kF32, 3, 5, kMost), Layer(kF16, 90001, 90001, 90001)}) {
      expect_fits(gemm);
    }
    for (const ConvolutionFlags& flags : {kStem,
                                          kDeep,
                                          kHuge,
                                          kDepthwise,
                                          {},
                                          {.n = kMost, .h = 4},
                                          {.c = kMost, .k = 8},
                                          {.n = 8, .k = kMost}}) {
      expect_fits(Conv(kF32, flags));
      expect_fits(Conv(kF16, flags, "layout: LAYOUT_NCHW"));
    }
  }
}

TEST(OperatorSpaces, BaselineMinimisesTheEstimateThatSearchSees) {
  const v1::DeviceProfile device = BuiltInProfile("h100");
  for (const Task& task :
       {TaskOf(Layer(kF16, 8, 4096, 4096), device), TaskOf(Layer(kF16, 5000, 9999, 3001), device),
        TaskOf(Conv(kF32, kDeep), device)}) {
    const Space& space = *task.family.space;
    const Expression& estimate = task.family.features.front();
    const double least = estimate.EvaluateNumber(space.Values(task.baseline));
    space.Enumerate([&](const Config& config) {
      const double ratio = estimate.EvaluateNumber(space.Values(config)) / least;
      EXPECT_TRUE(ratio > 1 - 1e-12 && ratio < 1.6 + 1e-12) << ratio;
      for (const Expression& feature : task.family.features) {
        EXPECT_GT(feature.EvaluateNumber(space.Values(config)), 0);
      }
      return !HasFailure();
    });
  }
}

}  // namespace
}  // namespace tuner
