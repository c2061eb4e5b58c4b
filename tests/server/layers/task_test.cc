// What can be known of a layer's task without running it.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "common/base/error.h"
#include "common/device/limits.h"
#include "common/device/profiles.h"
#include "server/layers/layer.h"
#include "tests/server/harness/operator_harness.h"
#include "tests/server/layers/builder.h"

namespace tuner {
namespace {

std::vector<L> LayersOfModels(v1::DataType type, int64_t batch) {
  return {BiasGelu(type, batch * 128, 1536), MaxPoolNormRelu(type, batch, 112, 64),
          GlobalMean(type, batch, 49, 2048), EmbeddingNorm(type, batch * 128, 768),
          EncoderAttention(type, batch, 12, 128, 64)};
}

Task TaskOf(const L& layer) { return MakeLayerTask(layer, BuiltInProfile("gfx906")); }

TEST(Layer, ABrokenRuleIsNamed) {
  const std::vector<std::pair<std::function<void(L&)>, std::string>> faults = {
      {[](L& l) { l.set_sizes(0, 0); }, "at least 1"},
      {[](L& l) { l.set_sizes(0, int64_t{1} << 30); }, "2^31"},
      {[](L& l) { l.mutable_inputs(0)->add_strides(1); }, "one stride"},
      {[](L& l) { l.mutable_inputs(0)->set_strides(0, -1); }, "before the start"},
      {[](L& l) { l.mutable_inputs(0)->set_type(v1::DATA_TYPE_F64); }, "not f64"},
      {[](L& l) { l.mutable_inputs(0)->set_gather_size(3); }, "index"},
      {[](L& l) { *l.mutable_inputs(0) = Bounded(l.inputs(0), 1, 8, 9); }, "some point"},
      {[](L& l) { l.mutable_nodes(0)->set_input(1); }, "not there"},
      {[](L& l) { l.mutable_nodes(1)->set_operands(0, 1); }, "earlier"},
      {[](L& l) { l.mutable_nodes(1)->add_operands(0); }, "number of operands"},
      {[](L& l) { l.mutable_nodes(1)->set_op(L::OP_POOL_MAX); }, "mixes"},
      {[](L& l) { l.mutable_nodes(1)->set_op(static_cast<L::Op>(99)); }, "no operation"},
      {[](L& l) { l.add_row_axes(2); }, "different axes"},
      {[](L& l) { l.mutable_outputs(0)->mutable_view()->set_strides(0, 7); }, "share"},
      {[](L& l) { l.mutable_outputs(0)->mutable_view()->set_strides(1, 0); }, "share"},
      {[](L& l) { l.clear_outputs(); }, "no output"}};
  ValidateLayer(Softmax(kF32, 4, 8));
  for (const auto& [fault, words] : faults) {
    L layer = Softmax(kF32, 4, 8);
    fault(layer);
    EXPECT_THAT([&] { ValidateLayer(layer); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(words)));
  }
}

TEST(Layer, InputsAvoidPolesAndIndicesStayInRange) {
  Builder b({9});
  const L::View view = ViewOf(kF32, {1});
  const uint32_t x = b.Load(view), y = b.Load(view), index = b.Load(ViewOf(kI32, {1}));
  const uint32_t z = b.Load(Gathering(ViewOf(kF32, {0}), 5, 1), {index});
  const v1::Problem problem =
      TaskOf(b.Store(b.Op(L::OP_DIV, {z, b.Op(L::OP_SQRT, {b.Op(L::OP_SUB, {x, y})})}), view))
          .problem;
  EXPECT_GT(problem.buffers(0).fill().random().low(), problem.buffers(1).fill().random().high());
  EXPECT_EQ(problem.buffers(2).fill().random().low(), -5);
  EXPECT_EQ(problem.buffers(2).fill().random().high(), 4);
  EXPECT_FALSE(problem.buffers(4).allow().non_finite());

  b.layer.clear_outputs();
  b.Store(b.Op(L::OP_DIV, {x, b.Op(L::OP_SUB, {y, y})}), view);
  EXPECT_TRUE(TaskOf(b.layer).problem.buffers(4).allow().non_finite());
}

TEST(Layer, TolerancesAreSmallBesideTheValues) {
  for (const v1::DataType type : {kF32, kF16}) {
    for (const L& layer : LayersOfModels(type, 1)) {
      const Task task = TaskOf(layer);
      const v1::Buffer& output = *task.problem.buffers().rbegin();
      EXPECT_FALSE(output.allow().non_finite()) << task.name;
      EXPECT_LT(output.tolerance().absolute(), type == kF16 ? 4e-3 : 3e-3) << task.name;
    }
  }
  // Its values are near 1e-3.
  EXPECT_LT(TaskOf(Softmax(kF32, 1, 1000)).problem.buffers(1).tolerance().absolute(), 1e-6);
}

TEST(Layer, EveryFormFitsItsDevice) {
  v1::DeviceProfile small;
  small.set_backend(v1::BACKEND_OPENCL);
  small.set_max_threads_per_block(64);
  small.set_max_shared_bytes(16 << 10);
  for (const v1::DeviceProfile& device :
       {BuiltInProfile("gfx803"), BuiltInProfile("gfx1201"), BuiltInProfile("h100"), small}) {
    std::vector<L> layers = LayersOfModels(kF16, 32);
    layers.insert(layers.end(), {EncoderAttention(kF32, 1, 1, 3, 256), Softmax(kF32, 1, 1),
                                 Softmax(kF16, 1, 1 << 30)});
    for (const L& layer : layers) {
      const Task task = MakeLayerTask(layer, device);
      task.family.space->Enumerate([&](const Config& config) {
        EXPECT_EQ(FitError(device, Build(task, config).steps(0).launch(), {}), std::nullopt)
            << task.name;
        for (const Expression& feature : task.family.features) {
          EXPECT_GT(feature.EvaluateNumber(task.family.space->Values(config)), 0) << task.name;
        }
        return true;
      });
    }
  }
}

std::string ComplaintsOfDefaults(Compiler& compiler, const char* chip, v1::DataType type,
                                 int64_t batch) {
  const v1::DeviceProfile device = BuiltInProfile(chip);
  std::string complaints;
  for (const L& layer : LayersOfModels(type, batch)) {
    const Task task = MakeLayerTask(layer, device);
    complaints += Complaints(compiler, device, task, task.baseline);
  }
  return complaints;
}

class LayersForAmd : public testing::TestWithParam<std::string> {};

TEST_P(LayersForAmd, DefaultsCompileWithoutScratch) {
  const char* rocm6 = std::getenv("TUNER_ROCM6_ROOT");
  const bool needs_rocm6 = GetParam() != "gfx906";
  if (needs_rocm6 && rocm6 == nullptr) GTEST_SKIP() << "TUNER_ROCM6_ROOT is not set";
  ExpectNoComplaints([&] {
    if (needs_rocm6) setenv("ROCM_PATH", rocm6, 1);
    return ComplaintsOfDefaults(*OpenCompiler(v1::BACKEND_HIP), GetParam().c_str(),
                                needs_rocm6 ? kF16 : kF32, GetParam() == "gfx942" ? 32 : 1);
  });
}

INSTANTIATE_TEST_SUITE_P(, LayersForAmd, testing::Values("gfx906", "gfx942", "gfx1100"),
                         [](const auto& info) { return info.param; });

TEST(Layer, DefaultsCompileForNvidiaWithoutScratch) {
  std::unique_ptr<Compiler> compiler;
  try {
    compiler = OpenCompiler(v1::BACKEND_CUDA);
  } catch (const Error& error) {
    GTEST_SKIP() << error.what();
  }
  EXPECT_EQ(ComplaintsOfDefaults(*compiler, "h100", kF16, 1), "");
}

}  // namespace
}  // namespace tuner
