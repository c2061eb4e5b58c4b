// Seeded graphs of operators that fuse, in orders that no real model has.
#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>

#include "common/base/error.h"
#include "server/graph/import.h"
#include "tests/server/graph/graph_harness.h"
#include "tests/server/graph/model_builder.h"

namespace tuner::graph {
namespace {

using Name = ModelBuilder::Name;

class RandomGraphTest : public GraphTest, public ::testing::WithParamInterface<int> {
 protected:
  v1::Model Draw(int operators) {
    m_ = ModelBuilder();
    values_ = {{m_.Input("x", {2, 4, 3, 4}), {2, 4, 3, 4}}};
    while (std::ssize(values_) <= operators) {
      const ModelBuilder before = m_;
      const Name name = AnyOperator();
      m_.graph().clear_output();
      m_.Output(name);
      try {
        values_.emplace_back(name, Import(Upload(m_.proto()), blobs_).outputs[0]->shape);
      } catch (const InputError&) {
        // Its operands do not fit.
        m_ = before;
      }
    }
    m_.Output(Pick(rng_, values_).first);
    return Upload(m_.proto());
  }

 private:
  Name AnyOperator() {
    const auto [x, shape] = values_.back();
    const Name other = Pick(rng_, values_).first;
    const int axis = Pick<int>(rng_, {0, 1, 2, 3});
    Shape order = {0, 1, 2, 3};
    std::ranges::shuffle(order, rng_);
    switch (RandomIndex(rng_, 16)) {
      case 0:
        return m_.Op(Pick<std::string>(rng_, {"Relu", "Tanh", "Sigmoid"}), {x});
      case 1:
        return m_.Transpose(x, order);
      case 2:
        return m_.Reshape(x, {shape[order[0]], shape[order[1]], shape[order[2]], shape[order[3]]});
      case 3:
        return m_.Op("Slice", {x, m_.Integers({Pick(rng_, {0, 1, -1})}),
                               m_.Integers({Pick(rng_, {9, -9, -1})}), m_.Integers({axis}),
                               m_.Integers({Pick(rng_, {1, 1, 2, -1})})});
      case 4:
        return m_.Op("Concat", {other, x}, {{"axis", axis}});
      case 5:
        return m_.Op("Pad",
                     {x, m_.Integers({0, order[0] / 3, order[1] / 2, 0, 0, 0, order[2] / 2, 1})});
      case 6:
        return m_.Op(Pick<std::string>(rng_, {"ReduceMean", "ReduceMax"}), {x},
                     {{"axes", Shape(order.begin(), order.begin() + Pick(rng_, {1, 2}))}});
      case 7:
        return m_.Op("Softmax", {x}, {{"axis", axis}});
      case 8:
        return m_.Op(Pick<std::string>(rng_, {"MaxPool", "AveragePool"}), {x},
                     {{"kernel_shape", Shape{2, 3}},
                      {"strides", Shape{2, 1}},
                      {"pads", Shape{0, 1, order[0] % 2, 0}}});
      case 9:
        return m_.Conv(x, shape[1], shape[1], Pick(rng_, {1, 3}));
      case 10:
        return m_.Linear(x, shape[3], shape[3]);
      case 11:
        return m_.Op("MatMul", {x, m_.Transpose(other, {0, 1, 3, 2})});
      case 12:
        return m_.Op("Gather", {x, m_.Integers({-1, 0, 0})}, {{"axis", axis}});
      case 13:
        return m_.BatchNorm(x, shape[1]);
      default:
        return m_.Op(Pick<std::string>(rng_, {"Add", "Add", "Mul", "Max"}), {x, other});
    }
  }

  ModelBuilder m_;
  std::vector<std::pair<Name, Shape>> values_;
};

TEST_P(RandomGraphTest, EachHasAPlanThatMatchesTheHost) {
  rng_.seed(GetParam());
  const int run = std::getenv("TUNER_ONNX_DEVICE") != nullptr ? 8 : GetParam() == 0 ? 1 : 0;
  for (int graph = 0; graph < 30; ++graph) {
    const v1::Model model = Draw(10);
    SCOPED_TRACE(graph);
    ASSERT_EQ(Refusal(model), "");
    if (graph < run) ExpectMatchesHost(model);
  }
}
INSTANTIATE_TEST_SUITE_P(Seeds, RandomGraphTest, ::testing::Range(0, 8));

}  // namespace
}  // namespace tuner::graph
