#include "server/graph/import.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "server/graph/evaluator.h"
#include "server/graph/model_program.h"
#include "server/graph/sample.h"
#include "tests/server/graph/graph_harness.h"
#include "tests/server/graph/model_builder.h"

namespace tuner::graph {
namespace {

using Name = ModelBuilder::Name;
using ::testing::AllOf;
using ::testing::HasSubstr;

class ImportTest : public GraphTest {
 protected:
  v1::Model Finish(const Name& output) {
    m_.graph().clear_output();
    m_.Output(output);
    return Upload(m_.proto());
  }
  Sample SampleOf(const Name& output) { return MakeSample(Import(Finish(output), blobs_)); }
  void ExpectSame(const Name& a, const Name& b) {
    const Tensor first = SampleOf(a).outputs[0];
    const Tensor second = SampleOf(b).outputs[0];
    ASSERT_EQ(first.shape, second.shape);
    for (int64_t i = 0; i < first.count(); ++i) ASSERT_NEAR(first.At(i), second.At(i), 1e-5) << a;
  }
  static void GiveShape(v1::Model& model, const std::string& input, const Shape& sizes) {
    v1::Model::Shape& shape = *model.add_input_shapes();
    shape.set_input(input);
    shape.mutable_sizes()->Assign(sizes.begin(), sizes.end());
  }

  ModelBuilder m_;
};

TEST_F(ImportTest, AllThatIsUnsupportedIsInOneError) {
  const Name x = m_.Input("x", {1, 2, 4, 4});
  const Name a = m_.Op("LRN", {m_.Op("Relu", {m_.Op("LRN", {x})})});
  const Name b = m_.Op("Relu", {x}, {{"novel", 1}});
  const Name c = m_.Op("Reshape", {x, m_.Input("shape", {1}, onnx::TensorProto::INT64)});
  const Name d = m_.Op("Relu", {a});
  m_.graph().mutable_node(5)->set_domain("com.example");
  m_.Op("NeverUsed", {x});
  EXPECT_EQ(Refusal(Finish(m_.Op("Sum", {b, c, d}))),
            "the model cannot be imported:\n"
            "  LRN \"LRN_1\", \"LRN_3\": the operator is not supported\n"
            "  Relu \"Relu_4\": its attribute novel is not supported\n"
            "  Reshape \"Reshape_5\": its input 2 must be a constant, or follow from shapes\n"
            "  com.example.Relu \"Relu_6\": the operator is not supported");
}

TEST_F(ImportTest, ALongListOfRefusalsStillNamesEachOperator) {
  Name x = m_.Input("x", {4});
  for (int i = 0; i < 3000; ++i) x = m_.Op("Novel" + std::to_string(i % 30), {x});
  const std::string refusal = Refusal(Finish(x));
  EXPECT_LT(refusal.size(), 4200);
  EXPECT_THAT(refusal, AllOf(HasSubstr("Novel0 "), HasSubstr("Novel9 "), HasSubstr(" more")));
}

TEST_F(ImportTest, OpenShapesAreFixedByTheFlag) {
  v1::Model model = Finish(m_.Op("Add", {m_.Input("a", {-1, 3}), m_.Input("b", {-1, 1})}));
  EXPECT_THAT(Refusal(model),
              AllOf(HasSubstr("--input-shapes \"a:[batch,3]\""), HasSubstr("input \"b\"")));
  GiveShape(model, "a", {5, 3});
  EXPECT_EQ(PortsOf(model, blobs_).inputs[1].shape, (Shape{5, 1}));
  GiveShape(model, "b", {5});
  GiveShape(model, "c", {5});
  EXPECT_THAT(Refusal(model), AllOf(HasSubstr("it has 2 axes"), HasSubstr("the model has a, b")));
}

TEST_F(ImportTest, ShapeArithmeticIsFoldedAndWeightsAreNotInputs) {
  const Name x = m_.Input("x", {2, 3, 4});
  const Name rows = m_.Op("Gather", {m_.Op("Shape", {x}), m_.Integers({0})});
  const Name shape = m_.Op("Concat", {rows, m_.Integers({-1})}, {{"axis", 0}});
  const Name weights = m_.Input(m_.Weights({12, 5}), {12, 5});
  const Name y = m_.Op("MatMul", {m_.Op("Reshape", {x, shape}), weights});
  std::ranges::reverse(*m_.graph().mutable_node());
  const v1::Model model = Finish(y);
  EXPECT_EQ(Steps(model), "g");
  EXPECT_EQ(PortsOf(model, blobs_).inputs.size(), 1);
  EXPECT_EQ(PortsOf(model, blobs_).outputs[0].shape, (Shape{2, 5}));
}

TEST_F(ImportTest, OldOpsetsKeepTheirMeaning) {
  m_ = ModelBuilder(7);
  const Name x = m_.Input("x", {2, 3, 4});
  ExpectSame(m_.Op("Softmax", {x}),
             m_.Reshape(m_.Op("Softmax", {m_.Op("Flatten", {x})}), {2, 3, 4}));
  const Name scale = m_.Weights({3, 4});
  const Name zeros = m_.Weights({3, 4}, 0, 0);
  ExpectSame(m_.Op("BatchNormalization", {x, scale, zeros, zeros, m_.Weights({3, 4}, 1, 1)},
                   {{"spatial", 0}, {"epsilon", 0.0}}),
             m_.Op("Mul", {x, scale}));
  const Name padded = m_.Op("Pad", {x}, {{"pads", Shape{0, 1, 0, 0, 0, 0}}, {"value", 2.0}});
  ExpectSame(
      m_.Op("Slice", {padded}, {{"starts", Shape{1}}, {"ends", Shape{99}}, {"axes", Shape{1}}}), x);

  m_ = ModelBuilder(6);
  EXPECT_THAT(Refusal(Finish(m_.Input("x", {1}))), HasSubstr("opset 6"));
}

TEST_F(ImportTest, NewOperatorsFollowTheirDefinitions) {
  m_ = ModelBuilder(24);
  const Name x = m_.Input("x", {1, 5, 8});
  const auto expect = [&](const Name& y, const std::function<double(double)>& f) {
    const Sample s = SampleOf(y);
    for (int i = 0; i < 40; ++i) EXPECT_NEAR(s.outputs[0].At(i), f(s.inputs[0].At(i)), 1e-6) << y;
  };
  expect(m_.Op("Gelu", {x}), [](double v) { return v * std::erfc(-v / std::sqrt(2)) / 2; });
  expect(m_.Op("Gelu", {x}, {{"approximate", "tanh"}}),
         [](double v) { return v / (1 + std::exp(-1.5957691216 * (v + 0.044715 * v * v * v))); });
  expect(m_.Op("Mish", {x}), [](double v) { return v * std::tanh(std::log1p(std::exp(v))); });
  expect(m_.Op("Swish", {x}, {{"alpha", 2.0}}),
         [](double v) { return v / (1 + std::exp(-2 * v)); });
  ExpectSame(m_.Op("RMSNormalization", {x, m_.Number(1 / std::sqrt(8.0F))}, {{"epsilon", 0.0}}),
             m_.Op("Div", {x, m_.Op("ReduceL2", {x, m_.Integers({-1})})}));

  // Two heads of queries share one of keys and values.
  const Name kv = m_.Input("kv", {1, 5, 4});
  const Name q = m_.Transpose(m_.Reshape(x, {1, 5, 2, 4}), {0, 2, 1, 3});
  const Name scores =
      m_.Op("Div", {m_.Op("MatMul", {q, m_.Transpose(kv, {0, 2, 1})}), m_.Number(2)});
  const Name future = m_.Op("Trilu", {m_.Weights({5, 5}, -1e9, -1e9), m_.Integers({1})});
  const Name heads = m_.Op("MatMul", {m_.Op("Softmax", {m_.Op("Add", {scores, future})}), kv});
  const Name fused =
      m_.Op("Attention", {x, kv, kv}, {{"q_num_heads", 2}, {"kv_num_heads", 1}, {"is_causal", 1}});
  ExpectSame(fused, m_.Reshape(m_.Transpose(heads, {0, 2, 1, 3}), {1, 5, 8}));
  EXPECT_EQ(Steps(Finish(fused)), "l");
}

TEST_F(ImportTest, SeededIndicesStayInRangeAndMasksKeepMostTokens) {
  const Name ids = m_.Input("ids", {4, 64}, onnx::TensorProto::INT64);
  m_.Input("attention_mask", {1, 64});
  const Name shifted = m_.Op("Add", {m_.Reshape(ids, {256}), m_.Integers({2})});
  const Sample sample = SampleOf(m_.Op("Gather", {m_.Weights({7, 2}), shifted}));
  const auto [least, most] = std::ranges::minmax(sample.inputs[0].Elements<int64_t>());
  EXPECT_EQ(least, 0);
  EXPECT_EQ(most, 4);
  const std::span<float> mask = sample.inputs[1].Elements<float>();
  EXPECT_TRUE(mask[46] == 1 && mask[63] == 0 && std::ranges::is_sorted(mask, std::greater()));
}

TEST_F(ImportTest, TheProblemOutlivesItsBlobsAndHasAToleranceFromItsRange) {
  const v1::Model model = Finish(m_.Op("Sign", {m_.Input("x", {64})}));
  const v1::Buffer output = *ModelProblem(model, blobs_).buffers().rbegin();
  EXPECT_DOUBLE_EQ(output.tolerance().absolute(), 2e-4);
  fs::remove(blobs_.Path(output.expected()));
  ModelProblem(model, blobs_);
  EXPECT_TRUE(blobs_.Size(output.expected()));
}

TEST_F(ImportTest, DamageIsNamed) {
  const Name x = m_.Input("x", {4});
  EXPECT_THAT(Refusal(Finish(m_.Op("Relu", {"ghost"}))), HasSubstr("nothing makes \"ghost\""));
  EXPECT_THAT(Refusal(Finish(m_.Op("Add", {x, m_.Op("Relu", {"Add_3"})}))), HasSubstr("cycle"));
  EXPECT_THAT(Refusal(Finish(m_.Op("Add", {x, m_.Weights({3})}))), HasSubstr("do not broadcast"));
  const Name cut = m_.Weights({300});
  m_.graph().mutable_initializer()->rbegin()->set_dims(0, 400);
  EXPECT_THAT(Refusal(Finish(cut)), HasSubstr("does not fit its shape [400]"));
  v1::Model model;
  model.set_onnx(blobs_.Put("not a model"));
  EXPECT_THAT(Refusal(model), HasSubstr("not an ONNX model"));
}

TEST_F(ImportTest, AbsurdSizesAreRefusedBeforeAnyWork) {
  const Name x = m_.Input("x", {1});
  const auto expanded = [&](const Shape& shape) {
    return m_.Op("Expand", {x, m_.Integers(shape)});
  };
  EXPECT_THAT(Refusal(Finish(expanded({INT64_MAX, INT64_MAX}))), HasSubstr("too large"));
  EXPECT_THAT(Refusal(Finish(m_.Op("Relu", {expanded({45000, 45000})}))), HasSubstr("GiB"));
  const Name square = expanded({20000, 20000});
  const Name power =
      m_.Op("MatMul", {m_.Op("MatMul", {m_.Op("MatMul", {square, square}), square}), square});
  EXPECT_THAT(Refusal(Finish(power)), HasSubstr("operations"));
  Name deep = x;
  for (int i = 0; i < 7000; ++i) deep = m_.Op("Add", {deep, deep});
  EXPECT_EQ(Refusal(Finish(deep)), "");
  for (int i = 0; i < 2000; ++i) deep = m_.Op("Neg", {deep});
  EXPECT_THAT(Refusal(Finish(deep)), HasSubstr("operations deep"));
}

}  // namespace
}  // namespace tuner::graph
