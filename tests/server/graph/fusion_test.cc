// Each optimisation, by the launches that it leaves and by their result on PoCL.
#include <gmock/gmock.h>

#include <cmath>
#include <cstdlib>
#include <limits>
#include <map>

#include "server/graph/model_program.h"
#include "server/graph/model_tasks.h"
#include "tests/server/graph/graph_harness.h"
#include "tests/server/graph/model_builder.h"

namespace tuner::graph {
namespace {

using Name = ModelBuilder::Name;

constexpr int kInt64 = onnx::TensorProto::INT64;
constexpr float kLowest = std::numeric_limits<float>::lowest();

class FusionTest : public GraphTest {
 protected:
  v1::Model Finish(const Name& output, v1::DataType precision = v1::DATA_TYPE_F32) {
    m_.graph().clear_output();
    m_.Output(output);
    return Upload(m_.proto(), precision);
  }
  void Expect(const std::string& steps, const v1::Model& model) {
    EXPECT_EQ(Steps(model), steps);
    ExpectMatchesHost(model);
  }

  // Compiling takes seconds, so unless a device is named it runs in one precision.
  void ExpectInPrecisions(const std::string& steps, const Name& output, v1::DataType usual) {
    for (const v1::DataType precision : {v1::DATA_TYPE_F32, v1::DATA_TYPE_F16}) {
      const v1::Model model = Finish(output, precision);
      EXPECT_EQ(Steps(model), steps);
      if (precision == usual || std::getenv("TUNER_ONNX_DEVICE") != nullptr)
        ExpectMatchesHost(model);
    }
  }

  Name Relu(const Name& x) { return m_.Op("Relu", {x}); }
  Name Times(const Name& x, float number) { return m_.Op("Mul", {x, m_.Number(number)}); }
  Name Plus(const Name& x, float number) { return m_.Op("Add", {x, m_.Number(number)}); }
  Name ErfGelu(const Name& x, float root = 1.4142135F) {
    return Times(m_.Op("Mul", {x, Plus(m_.Op("Erf", {m_.Op("Div", {x, m_.Number(root)})}), 1)}),
                 0.5);
  }
  Name LayerNorm(const Name& x) {
    const auto mean = [&](const Name& of) {
      return m_.Op("ReduceMean", {of}, {{"axes", Shape{-1}}});
    };
    const Name centred = m_.Op("Sub", {x, mean(x)});
    const Name spread = m_.Op("Sqrt", {Plus(mean(m_.Op("Pow", {centred, m_.Number(2)})), 1e-12F)});
    const Name scaled = m_.Op("Mul", {m_.Op("Div", {centred, spread}), m_.Weights({32}, 0.5, 1.5)});
    return m_.Op("Add", {scaled, m_.Weights({32}, -0.5, 0.5)});
  }
  Name Heads(const Name& x, const Shape& order) {
    return m_.Transpose(m_.Reshape(m_.Linear(x, 32, 32), {0, 0, 2, 16}), order);
  }
  Name Attend(const Name& probabilities, const Name& x) {
    const Name heads = m_.Op("MatMul", {probabilities, Heads(x, {0, 2, 1, 3})});
    return m_.Linear(m_.Reshape(m_.Transpose(heads, {0, 2, 1, 3}), {0, 0, 32}), 32, 32);
  }

  // As Optimum exports BERT.
  Name Encoder(int layers) {
    const Name words = m_.Op("Gather", {m_.Weights({50, 32}), m_.Input("ids", {2, 12}, kInt64)});
    const Name kept = m_.Op("Unsqueeze", {m_.Input("kept", {2, 12}, kInt64), m_.Integers({1, 2})});
    const Name mask =
        Times(m_.Op("Sub", {m_.Number(1), m_.Op("Cast", {kept}, {{"to", 1}})}), kLowest);
    Name x = LayerNorm(m_.Op("Add", {words, m_.Weights({1, 12, 32})}));
    for (int layer = 0; layer < layers; ++layer) {
      const Name scores = m_.Op("MatMul", {Heads(x, {0, 2, 1, 3}), Heads(x, {0, 2, 3, 1})});
      const Name masked = m_.Op("Add", {m_.Op("Div", {scores, m_.Number(4)}), mask});
      x = LayerNorm(m_.Op("Add", {Attend(m_.Op("Softmax", {masked}), x), x}));
      x = LayerNorm(m_.Op("Add", {m_.Linear(ErfGelu(m_.Linear(x, 32, 64)), 64, 32), x}));
    }
    return x;
  }

  Name ResNet(int blocks) {
    Name x = Relu(m_.BatchNorm(m_.Conv(m_.Input("x", {2, 3, 16, 16}), 3, 8, 7, 2), 8));
    x = m_.Op("MaxPool", {x},
              {{"kernel_shape", Shape{3, 3}}, {"pads", Shape(4, 1)}, {"strides", Shape{2, 2}}});
    for (int block = 0; block < blocks; ++block) {
      const Name inner = Relu(m_.BatchNorm(m_.Conv(x, 8, 8, 3), 8));
      x = Relu(m_.Op("Add", {m_.BatchNorm(m_.Conv(inner, 8, 8, 1), 8), x}));
    }
    const Name flat = m_.Op("Flatten", {m_.Op("GlobalAveragePool", {x})});
    return m_.Op("Gemm", {flat, m_.Weights({10, 8}), m_.Weights({10})}, {{"transB", 1}});
  }

  ModelBuilder m_;
};

TEST_F(FusionTest, AResidualBlockIsItsConvolutions) {
  ExpectInPrecisions("lclcccclg", ResNet(2), v1::DATA_TYPE_F16);
}

TEST_F(FusionTest, ThePreactivationOfV2IsASecondOutput) {
  Name x = m_.Conv(m_.BatchNorm(m_.Input("x", {1, 4, 6, 6}), 4), 4, 8, 1);
  x = m_.Op("AveragePool", {x}, {{"kernel_shape", Shape{2, 2}}});
  for (int block = 0; block < 2; ++block) {
    x = m_.Op("Add", {m_.Conv(Relu(m_.BatchNorm(x, 8)), 8, 8, 1), x});
  }
  const v1::Model model = Finish(m_.Op("GlobalAveragePool", {Relu(m_.BatchNorm(x, 8))}));
  Expect("lclccl", model);
  EXPECT_EQ(ModelParts(model, blobs_)[2].layer().outputs_size(), 2);
  EXPECT_TRUE(ModelParts(model, blobs_)[3].convolution().normalized());
}

TEST_F(FusionTest, ClipIsRelu6AndPaddingJoinsADepthwiseConvolution) {
  const Name image = m_.Transpose(m_.Input("x", {1, 7, 7, 8}), {0, 3, 1, 2});
  const Name padded = m_.Op("Pad", {image, m_.Integers({0, 0, 0, 1, 0, 0, 1, 0})});
  const Name x = Times(m_.Conv(padded, 8, 8, 3, 2, 8), 9);
  const Name clipped = m_.Op("Clip", {x, m_.Number(0), m_.Number(6)});
  Expect("c", Finish(m_.Transpose(clipped, {0, 2, 3, 1})));
  EXPECT_EQ(Steps(Finish(m_.Op("Clip", {x, m_.Number(0), m_.Number(5)}))), "cl");
}

TEST_F(FusionTest, FlatteningAnImagePermutesTheWeights) {
  const Name x = Relu(m_.Conv(m_.Input("x", {2, 1, 3, 5}), 1, 4, 1));
  const Name y = m_.Op("Gemm", {m_.Op("Flatten", {x}), m_.Weights({6, 60})}, {{"transB", 1}});
  Expect("cg", Finish(m_.Op("Dropout", {Relu(y)})));
}

TEST_F(FusionTest, AnEncoderLayerIsSevenLaunches) {
  ExpectInPrecisions("lglglgglglglggl", Encoder(2), v1::DATA_TYPE_F32);
}

TEST_F(FusionTest, AttentionIsRecognisedAsDynamoSpellsIt) {
  const Name x = m_.Input("x", {2, 12, 32});
  const Name merged = m_.Reshape(Heads(x, {0, 2, 1, 3}), {-1, 12, 16});
  const Name keys = m_.Reshape(m_.Transpose(merged, {0, 2, 1}), {2, 2, 16, 12});
  const Name scores = m_.Op("MatMul", {Times(Heads(x, {0, 2, 1, 3}), 0.5), Times(keys, 0.5)});
  // A sample's mask drops the last tokens, which leaves their queries with no key at all.
  const Name kept = m_.Reshape(m_.Input("kept", {2, 12}, onnx::TensorProto::BOOL), {2, 1, 12, 1});
  const Name p = m_.Op("Softmax", {m_.Op("Where", {kept, scores, m_.Number(-INFINITY)})});
  Expect("glg", Finish(Attend(m_.Op("Where", {m_.Op("IsNaN", {p}), m_.Number(0), p}), x)));
}

TEST_F(FusionTest, TheHeadsOfMultiheadAttentionAreViews) {
  // Tokens come before the batch, which is merged with the heads and split again.
  const Name packed = m_.Linear(m_.Input("x", {5, 3, 32}), 32, 96);
  const auto heads = [&](int64_t part) {
    const Name one =
        m_.Op("Gather", {m_.Reshape(packed, {5, 3, 3, 32}), m_.Integers({part})}, {{"axis", 2}});
    return m_.Reshape(m_.Transpose(m_.Reshape(one, {5, 6, 16}), {1, 0, 2}), {3, 2, 5, 16});
  };
  const Name scores = m_.Op("MatMul", {heads(0), m_.Transpose(heads(1), {0, 1, 3, 2})});
  const Name mixed = m_.Op("MatMul", {m_.Op("Softmax", {scores}), heads(2)});
  EXPECT_EQ(
      Steps(Finish(m_.Linear(m_.Reshape(m_.Transpose(mixed, {2, 0, 1, 3}), {15, 32}), 32, 32))),
      "glg");
}

TEST_F(FusionTest, ActivationsAreKnownByTheirValues) {
  const Name x = m_.Linear(m_.Input("x", {4, 16}), 16, 16);
  const auto activation = [&](const Name& y) {
    return ModelParts(Finish(y), blobs_)[0].gemm().activation();
  };
  const Name cubic = m_.Op("Add", {x, Times(m_.Op("Pow", {x, m_.Number(3)}), 0.044715F)});
  const Name by_tanh =
      m_.Op("Mul", {Times(x, 0.5), Plus(m_.Op("Tanh", {Times(cubic, 0.7978846F)}), 1)});
  EXPECT_EQ(activation(by_tanh), v1::Gemm::ACTIVATION_GELU_TANH);
  EXPECT_EQ(activation(ErfGelu(x)), v1::Gemm::ACTIVATION_GELU);
  EXPECT_EQ(activation(m_.Op("Mul", {m_.Op("Sigmoid", {x}), x})), v1::Gemm::ACTIVATION_SILU);
  EXPECT_EQ(activation(ErfGelu(x, 1.414F)), v1::Gemm::ACTIVATION_NONE);
  EXPECT_EQ(activation(m_.Op("Sub", {ErfGelu(x), x})), v1::Gemm::ACTIVATION_NONE);
  Expect("g", Finish(by_tanh));
}

TEST_F(FusionTest, AMaskThatIsStoredInFp16StaysFinite) {
  const Name kept = m_.Input("mask", {4, 8});
  const Name mask = Times(m_.Op("Sub", {m_.Number(1), kept}), kLowest);
  // The reshape has it written, and an infinity times 0 would be NaN.
  const Name product = m_.Op("Mul", {m_.Reshape(mask, {8, 4}), m_.Reshape(kept, {8, 4})});
  Expect("ll", Finish(m_.Op("Add", {product, m_.Input("x", {8, 4})}), v1::DATA_TYPE_F16));
}

TEST_F(FusionTest, MovementsAndArithmeticAreOneLayer) {
  const Name x = m_.Input("x", {3, 5, 4});
  const Name reversed =
      m_.Op("Slice", {x, m_.Integers({-1}), m_.Integers({0}), m_.Integers({1}), m_.Integers({-2})});
  const Name joined = m_.Op("Concat", {m_.Op("Tanh", {reversed}), x}, {{"axis", 1}});
  Expect("l", Finish(m_.Op("Softmax", {m_.Op("HardSwish", {m_.Transpose(joined, {2, 0, 1})})})));
}

TEST_F(FusionTest, WeightsThatTheModelComputesAreNeitherPackedOnceNorReadEarly) {
  const Name weights = Relu(m_.Input("w", {8, 8, 3, 3}));
  const Task task = Untuned(Finish(m_.Op("Conv", {m_.Input("x", {1, 8, 9, 9}), weights})));
  const v1::Program program = Build(task, task.baseline);
  EXPECT_EQ(program.setup_size(), 0);
  for (const v1::Step& step : program.steps()) {
    const auto& kernels = program.modules(static_cast<int>(step.launch().module())).kernels();
    EXPECT_FALSE(step.launch().overlaps() && std::ranges::count(kernels, "Multiply") > 0);
  }
}

TEST_F(FusionTest, ADeeperModelHasNoMorePartsModulesOrActivations) {
  const auto sizes = [&](int blocks) {
    m_ = ModelBuilder();
    const v1::Model model = Finish(ResNet(blocks));
    const Task task = Untuned(model);
    const v1::Program program = Build(task, task.baseline);
    double launches = 0;
    for (const v1::Work& part : ModelParts(model, blobs_)) launches += part.weight();
    EXPECT_EQ(launches, 5 + 2 * blocks);
    for (const v1::Step& step : program.steps())
      EXPECT_THAT(step.label(), ::testing::MatchesRegex("[A-Za-z]+_[0-9]+|x"));
    const auto is_activation = [](const v1::Buffer& b) {
      return b.name().starts_with("activations");
    };
    return Shape{std::ssize(task.baseline), program.modules_size(),
                 std::ranges::count_if(program.buffers(), is_activation)};
  };
  EXPECT_EQ(sizes(2), sizes(9));
  EXPECT_EQ(sizes(9).back(), 3);
}

TEST_F(FusionTest, AChoiceOfTheLibraryIsBoundToTheModelsBuffers) {
  const v1::Model model = Finish(m_.Linear(m_.Input("x", {4, 16}), 16, 8));
  v1::Program library;
  v1::LibraryCall& call = *library.add_steps()->mutable_library();
  *call.mutable_gemm() = ModelParts(model, blobs_).at(0).gemm();
  const Task task = MakeModelTask(model, {}, {{v1::Program(), library}}, blobs_);

  std::map<std::string, std::string> bound;
  const v1::Program program = Build(task, {1});
  for (const auto& binding : program.steps(0).library().bindings())
    bound[binding.name()] = binding.buffer();
  const ModelPorts ports = PortsOf(model, blobs_);
  EXPECT_EQ(bound["a"], ports.inputs[0].buffer);
  EXPECT_EQ(bound["d"], ports.outputs[0].buffer);
  for (const v1::Buffer& buffer : task.problem.buffers()) {
    EXPECT_EQ(buffer.weights(), buffer.name() == bound["b"] || buffer.name() == bound["bias"]);
  }
}

TEST_F(FusionTest, EachOutputHasABufferOfItsOwn) {
  const Name x = m_.Input("x", {2, 6});
  const Name y = Relu(x);
  for (const Name& output : {y, m_.Op("Identity", {y}), x, m_.Op("Shape", {x})}) m_.Output(output);
  Expect("llll", Upload(m_.proto()));
}

}  // namespace
}  // namespace tuner::graph
