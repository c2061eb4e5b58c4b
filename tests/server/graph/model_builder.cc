#include "tests/server/graph/model_builder.h"

#include <cmath>
#include <span>

namespace tuner::graph {

using Name = ModelBuilder::Name;

ModelBuilder::ModelBuilder(int opset) { proto_.add_opset_import()->set_version(opset); }

Name ModelBuilder::Input(const Name& name, const Shape& shape, int type) {
  onnx::ValueInfoProto& input = *graph().add_input();
  input.set_name(name);
  auto& tensor = *input.mutable_type()->mutable_tensor_type();
  tensor.set_elem_type(type);
  auto& sizes = *tensor.mutable_shape();
  for (const int64_t size : shape) {
    size < 0 ? sizes.add_dim()->set_dim_param("batch") : sizes.add_dim()->set_dim_value(size);
  }
  return name;
}

onnx::TensorProto& ModelBuilder::AddInitializer(const Shape& shape, int type) {
  onnx::TensorProto& tensor = *graph().add_initializer();
  tensor.set_name("w" + std::to_string(graph().initializer_size()));
  tensor.set_data_type(type);
  tensor.mutable_dims()->Assign(shape.begin(), shape.end());
  return tensor;
}

Name ModelBuilder::Weights(const Shape& shape) {
  const float size = std::sqrt(3.0F / static_cast<float>(Count(std::span(shape).subspan(1))));
  return Weights(shape, -size, size);
}

Name ModelBuilder::Weights(const Shape& shape, float low, float high) {
  onnx::TensorProto& tensor = AddInitializer(shape, onnx::TensorProto::FLOAT);
  for (int64_t i = 0; i < Count(shape); ++i) {
    const float unit = static_cast<float>(RandomIndex(rng_, 4096)) / 4096;
    *tensor.mutable_raw_data() += BytesOf(low == high ? low : low + (high - low) * unit);
  }
  return tensor.name();
}

Name ModelBuilder::Integers(const Shape& values) {
  onnx::TensorProto& tensor = AddInitializer({std::ssize(values)}, onnx::TensorProto::INT64);
  tensor.mutable_int64_data()->Assign(values.begin(), values.end());
  return tensor.name();
}

Name ModelBuilder::Op(const std::string& type, const std::vector<Name>& inputs,
                      const Attributes& attributes) {
  onnx::NodeProto& node = *graph().add_node();
  node.set_op_type(type);
  node.set_name(type + "_" + std::to_string(graph().node_size()));
  node.add_output(node.name());
  for (const Name& input : inputs) node.add_input(input);
  for (const auto& [name, value] : attributes) {
    onnx::AttributeProto& attribute = *node.add_attribute();
    attribute.set_name(name);
    if (const int* integer = std::get_if<int>(&value)) {
      attribute.set_type(onnx::AttributeProto::INT);
      attribute.set_i(*integer);
    } else if (const double* real = std::get_if<double>(&value)) {
      attribute.set_type(onnx::AttributeProto::FLOAT);
      attribute.set_f(static_cast<float>(*real));
    } else if (const Shape* list = std::get_if<Shape>(&value)) {
      attribute.set_type(onnx::AttributeProto::INTS);
      attribute.mutable_ints()->Assign(list->begin(), list->end());
    } else {
      attribute.set_type(onnx::AttributeProto::STRING);
      attribute.set_s(std::get<std::string>(value));
    }
  }
  return node.name();
}

Name ModelBuilder::Conv(const Name& x, int64_t from, int64_t to, int64_t size, int64_t stride,
                        int groups) {
  return Op("Conv", {x, Weights({to, from / groups, size, size})},
            {{"pads", Shape(4, size / 2)}, {"strides", Shape(2, stride)}, {"group", groups}});
}

Name ModelBuilder::BatchNorm(const Name& x, int64_t channels) {
  return Op("BatchNormalization", {x, Weights({channels}, 0.5, 1.5), Weights({channels}, -0.5, 0.5),
                                   Weights({channels}, -0.5, 0.5), Weights({channels}, 0.5, 1.5)});
}

Name ModelBuilder::Linear(const Name& x, int64_t from, int64_t to) {
  const Name product = Op("MatMul", {x, Weights({from, to})});
  return Op("Add", {Weights({to}, -0.5, 0.5), product});
}

}  // namespace tuner::graph
