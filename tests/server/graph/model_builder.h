// Writes small ONNX models with seeded weights.
#pragma once

#include <onnx/onnx_pb.h>

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "server/graph/tensor.h"
#include "server/search/config.h"

namespace tuner::graph {

class ModelBuilder {
 public:
  using Name = std::string;
  using Attributes = std::map<std::string, std::variant<int, double, Shape, std::string>>;

  explicit ModelBuilder(int opset = 17);

  // A size of -1 is the symbol "batch".
  Name Input(const Name& name, const Shape& shape, int type = onnx::TensorProto::FLOAT);
  // Uniform. Without bounds they keep a product's output about as large as its input.
  Name Weights(const Shape& shape);
  Name Weights(const Shape& shape, float low, float high);
  Name Number(float value) { return Weights({}, value, value); }
  Name Integers(const Shape& values);
  // Its node and its output are both called "TYPE_n", where n counts the nodes.
  Name Op(const std::string& type, const std::vector<Name>& inputs, const Attributes& = {});
  void Output(const Name& name) { graph().add_output()->set_name(name); }

  // Square, and padded to keep its size.
  Name Conv(const Name& x, int64_t from, int64_t to, int64_t size, int64_t stride = 1,
            int groups = 1);
  Name BatchNorm(const Name& x, int64_t channels);
  Name Linear(const Name& x, int64_t from, int64_t to);
  Name Reshape(const Name& x, const Shape& shape) { return Op("Reshape", {x, Integers(shape)}); }
  Name Transpose(const Name& x, const Shape& order) {
    return Op("Transpose", {x}, {{"perm", order}});
  }

  onnx::GraphProto& graph() { return *proto_.mutable_graph(); }
  const onnx::ModelProto& proto() const { return proto_; }

 private:
  onnx::TensorProto& AddInitializer(const Shape& shape, int type);

  onnx::ModelProto proto_;
  Rng rng_{1};
};

}  // namespace tuner::graph
