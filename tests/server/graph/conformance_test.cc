// ONNX's own test cases, for every operator that is supported.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <regex>
#include <set>

#include "common/base/error.h"
#include "server/graph/evaluator.h"
#include "server/graph/import.h"
#include "server/graph/imported_model.h"
#include "server/graph/onnx_node.h"
#include "server/graph/sample.h"
#include "tests/server/graph/graph_harness.h"

namespace tuner::graph {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

// The cases of supported operators that are refused, and what the refusal must say.
const std::map<std::string, std::string>& Refused() {
  static const std::map<std::string, std::string> refused = {
      {"BFLOAT16|DOUBLE|STRING|u?int16|uint32|uint64|float64", "type .* is not supported"},
      {"training", "training mode is not supported"},
      {"identity_(opt|sequence)", "only tensors are supported"},
      {"maxpool_with_argmax", "its output .* is not supported"},
      {"mod_mixed_sign_float", "only integers are supported"},
      {"Conv3d", "only 1 to 2 spatial axes"},
      {"allowzero|int_shape_zero|out_of_bounds$|split_zero|tri[lu]_zero", "empty"},
      {"addconstant", "f64"},
  };
  return refused;
}

template <typename Message>
Message Parse(const fs::path& path) {
  Message message;
  EXPECT_TRUE(message.ParseFromString(ReadFile(path))) << path;
  return message;
}

struct Case {
  fs::path Data(const std::string& role, size_t index) const {
    return folder / "test_data_set_0" / (role + "_" + std::to_string(index) + ".pb");
  }
  std::string name() const { return folder.filename(); }

  fs::path folder;
  onnx::ModelProto proto;
};

// Those in which every operator is supported.
std::vector<Case> Cases() {
  const char* elsewhere = std::getenv("TUNER_ONNX_TESTDATA");
  const fs::path root = elsewhere != nullptr ? elsewhere : "/usr/share/libonnx-testdata/data";
  std::set<fs::path> folders;
  for (const char* suite : {"node", "pytorch-converted", "pytorch-operator"}) {
    folders.insert(fs::directory_iterator(root / suite), fs::directory_iterator());
  }
  const std::vector<std::string> supported = SupportedOperators();
  std::vector<Case> cases;
  for (const fs::path& folder : folders) {
    auto proto = Parse<onnx::ModelProto>(folder / "model.onnx");
    bool wanted = true;
    for (onnx::NodeProto& node : *proto.mutable_graph()->mutable_node()) {
      wanted = wanted && std::ranges::binary_search(supported, node.op_type());
      // Some cases are of opset 6 or older. These are all that opset 7 took from them.
      auto& attributes = *node.mutable_attribute();
      attributes.erase(std::remove_if(attributes.begin(), attributes.end(),
                                      [](const auto& a) {
                                        return a.name() == "is_test" || a.name() == "broadcast";
                                      }),
                       attributes.end());
    }
    // Some operators have cases only in f64, which are run in f32.
    for (onnx::ValueInfoProto& input : *proto.mutable_graph()->mutable_input()) {
      if (input.type().tensor_type().elem_type() == onnx::TensorProto::DOUBLE) {
        input.mutable_type()->mutable_tensor_type()->set_elem_type(onnx::TensorProto::FLOAT);
      }
    }
    auto& opset = *proto.mutable_opset_import(0);
    // Before opset 7 these broadcast by other rules.
    if (std::regex_search(folder.string(), std::regex("multiparam$|operator_add_"))) continue;
    opset.set_version(std::max<int64_t>(opset.version(), 7));
    if (wanted) cases.push_back({folder, std::move(proto)});
  }
  return cases;
}

class ConformanceTest : public GraphTest {
 protected:
  Tensor Read(const onnx::TensorProto& proto) {
    const Tensor tensor = Fold(ReadTensor(proto, blobs_));
    return tensor.type == v1::DATA_TYPE_F64 ? tensor.Cast(v1::DATA_TYPE_F32) : tensor;
  }

  // A case gives shapes and axes as inputs, where a model has constants. This makes constants of as
  // few inputs as it takes, and leaves the others in `inputs_`.
  v1::Model Prepare(const Case& test) {
    std::vector<onnx::TensorProto> given;
    while (fs::exists(test.Data("input", given.size()))) {
      given.push_back(Parse<onnx::TensorProto>(test.Data("input", given.size())));
    }
    onnx::ModelProto proto = test.proto;
    v1::Model model = Upload(proto);
    while (!given.empty() &&
           std::regex_search(Refusal(model), std::regex("must be a constant|is empty"))) {
      given.back().set_name(proto.graph().input(static_cast<int>(given.size()) - 1).name());
      *proto.mutable_graph()->add_initializer() = given.back();
      given.pop_back();
      model = Upload(proto);
    }
    inputs_.clear();
    if (!Refusal(model).empty()) return model;
    for (const onnx::TensorProto& tensor : given) inputs_.push_back(Read(tensor));
    return model;
  }

  void ExpectOutputs(const Case& test, const std::vector<Tensor>& outputs) {
    for (size_t i = 0; const Tensor& output : outputs) {
      const Tensor expected = Read(Parse<onnx::TensorProto>(test.Data("output", i++)));
      ASSERT_EQ(output.type, expected.type);
      ASSERT_EQ(output.shape, expected.shape);
      for (int64_t j = 0; j < output.count(); ++j) {
        const double want = expected.At(j);
        if (output.At(j) == want || (std::isnan(want) && std::isnan(output.At(j)))) continue;
        ASSERT_NEAR(output.At(j), want, IsReal(output.type) ? 2e-6 + 1e-3 * std::abs(want) : 0)
            << j;
      }
    }
  }

  std::vector<Tensor> inputs_;
};

TEST_F(ConformanceTest, TheHostPassesEveryCaseThatIsNotRefusedByName) {
  std::set<std::string> passed;
  for (const Case& test : Cases()) {
    SCOPED_TRACE(test.name());
    const v1::Model model = Prepare(test);
    if (const std::string refusal = Refusal(model); !refusal.empty()) {
      EXPECT_THAT(refusal, ContainsRegex("\n  [A-Za-z0-9]+ \"[^\"]+\""));
      EXPECT_TRUE(std::ranges::any_of(Refused(), [&](const auto& known) {
        return std::regex_search(test.name(), std::regex(known.first)) &&
               std::regex_search(refusal, std::regex(known.second));
      })) << refusal;
      continue;
    }
    const Graph graph = Import(model, blobs_);
    Feeds feeds;
    for (size_t i = 0; const Ref& input : graph.inputs) feeds[input.get()] = inputs_.at(i++);
    ExpectOutputs(test, Evaluate(graph.outputs, feeds));
    for (const onnx::NodeProto& node : test.proto.graph().node()) passed.insert(node.op_type());
  }
  // These are newer than the cases, and import_test.cc has them.
  passed.insert({"Attention", "Gelu", "Mish", "RMSNormalization", "Swish"});
  EXPECT_THAT(passed, ::testing::ElementsAreArray(SupportedOperators()));
}

// With TUNER_ONNX_DEVICE set to a back end, every case runs on it, which takes minutes on PoCL.
class KernelConformanceTest : public ConformanceTest, public ::testing::WithParamInterface<int> {};
constexpr int kShares = 8;

TEST_P(KernelConformanceTest, TheKernelsPass) {
  const bool all = std::getenv("TUNER_ONNX_DEVICE") != nullptr;
  const std::vector<Case> cases = Cases();
  const size_t stride = all ? kShares : cases.size();
  for (size_t i = GetParam() * (all ? 1 : cases.size() / kShares); i < cases.size(); i += stride) {
    SCOPED_TRACE(cases[i].name());
    const v1::Model model = Prepare(cases[i]);
    if (!Refusal(model).empty()) continue;
    EXPECT_NO_THROW(ExpectOutputs(cases[i], Run(model, inputs_)));
  }
}
INSTANTIATE_TEST_SUITE_P(Shares, KernelConformanceTest, ::testing::Range(0, kShares));

// One number, name or edge of a model is changed, as a faulty exporter or disk might.
void Damage(onnx::GraphProto& graph, Rng& rng) {
  const auto any = [&](auto& list) -> auto& {
    return list[static_cast<int>(RandomIndex(rng, list.size()))];
  };
  const int64_t number = Pick(rng, {0, 1, 2, 3, -1, -2, 9, INT32_MAX, INT64_MAX, INT64_MIN});
  onnx::NodeProto& node = any(*graph.mutable_node());
  const size_t choice = RandomIndex(rng, 6);
  if (choice == 0 && node.attribute_size() > 0) {
    onnx::AttributeProto& attribute = any(*node.mutable_attribute());
    attribute.ints().empty() ? attribute.set_i(number)
                             : void(any(*attribute.mutable_ints()) = number);
  } else if (choice == 1 && graph.initializer_size() > 0) {
    std::string& bytes = *any(*graph.mutable_initializer()).mutable_raw_data();
    if (bytes.size() >= 8)
      bytes.replace(RandomIndex(rng, bytes.size() / 8) * 8, 8, BytesOf(number));
  } else if (choice == 2 && node.input_size() > 0) {
    any(*node.mutable_input()) = RandomIndex(rng, 2) == 0 ? "" : any(node.input());
  } else if (choice == 3) {
    node.set_op_type(Pick(rng, SupportedOperators()));
  } else if (graph.input_size() > 0) {
    auto& shape =
        *any(*graph.mutable_input()).mutable_type()->mutable_tensor_type()->mutable_shape();
    if (shape.dim_size() == 0) return;
    choice == 4 ? shape.mutable_dim()->RemoveLast()
                : any(*shape.mutable_dim()).set_dim_value(number);
  }
}

TEST_F(ConformanceTest, ADamagedCaseIsRefusedOrEvaluated) {
  const char* rounds = std::getenv("TUNER_ONNX_DAMAGE_ROUNDS");
  int accepted = 0;
  for (const Case& test : Cases()) {
    const auto intact = Parse<onnx::ModelProto>(blobs_.Path(Prepare(test).onnx()));
    for (int round = rounds != nullptr ? std::stoi(rounds) : 2; round > 0; --round) {
      onnx::ModelProto proto = intact;
      Damage(*proto.mutable_graph(), rng_);
      try {
        const ImportedModel model(Upload(proto), blobs_);
        const auto large = [](const Ref& node) { return node->count() > 100'000; };
        const Graph& graph = model.graph();
        if (std::ranges::any_of(graph.inputs, large) || std::ranges::any_of(graph.outputs, large))
          continue;
        MakeSample(graph);
        ++accepted;
      } catch (const InputError& error) {
        EXPECT_THAT(error.what(), ::testing::Not(HasSubstr("a layer is not valid"))) << test.name();
      }
    }
  }
  EXPECT_GT(accepted, 100);
}

TEST(Documentation, ListsEverySupportedOperator) {
  const std::string manual = ReadFile(TUNER_SOURCE_DIR "/docs/onnx.md");
  for (const std::string& name : SupportedOperators())
    EXPECT_THAT(manual, HasSubstr("`" + name + "`"));
}

}  // namespace
}  // namespace tuner::graph
