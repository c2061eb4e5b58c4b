#include "server/graph/onnx_node.h"

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <utility>

#include "common/base/error.h"
#include "server/graph/evaluator.h"
#include "server/store/blob_store.h"

namespace tuner::graph {
namespace {

using Attribute = onnx::AttributeProto;
using Proto = onnx::TensorProto;

constexpr int64_t kLongestList = 4096;

// The first `size` bytes of each, which for a narrower type are its value.
template <typename T>
std::string Pack(const google::protobuf::RepeatedField<T>& values, size_t size = sizeof(T)) {
  std::string bytes;
  for (const T& value : values) bytes += BytesOf(value).substr(0, size);
  return bytes;
}

std::string InlineBytes(const Proto& tensor, v1::DataType type) {
  if (tensor.has_raw_data()) return tensor.raw_data();
  switch (type) {
    case v1::DATA_TYPE_F32:
      return Pack(tensor.float_data());
    case v1::DATA_TYPE_F64:
      return Pack(tensor.double_data());
    case v1::DATA_TYPE_I64:
      return Pack(tensor.int64_data());
    case v1::DATA_TYPE_U32:
    case v1::DATA_TYPE_U64:
      return Pack(tensor.uint64_data(), SizeOf(type));
    default:
      return Pack(tensor.int32_data(), SizeOf(type));
  }
}

}  // namespace

v1::DataType TypeOf(int64_t onnx_type) {
  static const std::map<int64_t, v1::DataType> kTypes = {
      {Proto::FLOAT, v1::DATA_TYPE_F32},     {Proto::FLOAT16, v1::DATA_TYPE_F16},
      {Proto::BFLOAT16, v1::DATA_TYPE_BF16}, {Proto::DOUBLE, v1::DATA_TYPE_F64},
      {Proto::INT8, v1::DATA_TYPE_I8},       {Proto::INT16, v1::DATA_TYPE_I16},
      {Proto::INT32, v1::DATA_TYPE_I32},     {Proto::INT64, v1::DATA_TYPE_I64},
      {Proto::UINT8, v1::DATA_TYPE_U8},      {Proto::UINT16, v1::DATA_TYPE_U16},
      {Proto::UINT32, v1::DATA_TYPE_U32},    {Proto::UINT64, v1::DATA_TYPE_U64},
      {Proto::BOOL, v1::DATA_TYPE_BOOL}};
  if (kTypes.contains(onnx_type)) return kTypes.at(onnx_type);
  const std::string name = Proto::DataType_Name(static_cast<int>(onnx_type));
  throw InputError("ONNX's type {} is not supported",
                   name.empty() ? fmt::to_string(onnx_type) : name);
}

Ref ReadTensor(const Proto& tensor, const BlobStore& blobs) {
  const v1::DataType type = TypeOf(tensor.data_type());
  const Shape shape(tensor.dims().begin(), tensor.dims().end());
  if (tensor.data_location() != Proto::EXTERNAL) {
    return Constant(Tensor::Decode(type, shape, InlineBytes(tensor, type)));
  }
  CheckShape(shape);
  for (const auto& entry : tensor.external_data()) {
    if (entry.key() == "location" && blobs.Size(entry.value()) == Count(shape) * SizeOf(type)) {
      return Make({.kind = Kind::kConstant,
                   .type = type,
                   .shape = shape,
                   .file = blobs.Path(entry.value())});
    }
  }
  throw InputError("its data was not uploaded, or does not fit its shape {}", ShapeText(shape));
}

int64_t Bounded(int64_t number, int64_t least) {
  if (number < least || number > kMaxElements) throw InputError("{} is out of range", number);
  return number;
}

int AxisOf(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) throw InputError("there is no axis {} among {}", axis, rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Axes AxesOf(const Numbers& axes, int rank) {
  Axes result;
  for (const int64_t axis : axes) {
    if (std::ranges::count(result, AxisOf(axis, rank))) {
      throw InputError("it names the axis {} twice", axis);
    }
    result.push_back(AxisOf(axis, rank));
  }
  return result;
}

OnnxNode::OnnxNode(const onnx::NodeProto& proto, Refs inputs, int64_t opset, const BlobStore& blobs)
    : proto_(proto), inputs_(std::move(inputs)), opset_(opset), blobs_(blobs) {
  for (const Attribute& attribute : proto.attribute()) {
    attributes_[attribute.name()] = &attribute;
    unread_.insert(attribute.name());
  }
}

int OnnxNode::output_count() const { return proto_.output_size(); }

const Ref& OnnxNode::operator[](int input) const {
  if (!Has(input)) throw InputError("it lacks its input {}", input + 1);
  return inputs_[input];
}

Refs OnnxNode::Inputs() const {
  Refs inputs;
  for (int i = 0; i < std::max(input_count(), 1); ++i) inputs.push_back((*this)[i]);
  return inputs;
}

Tensor OnnxNode::Known(int input) const {
  const Ref& node = (*this)[input];
  if (!node->constant) {
    throw InputError("its input {} must be a constant, or follow from shapes", input + 1);
  }
  if (node->count() > kLongestList) throw InputError("its input {} is too long", input + 1);
  return Fold(node);
}

Numbers OnnxNode::KnownIntegers(int input) const {
  const Tensor tensor = Known(input).Cast(v1::DATA_TYPE_I64);
  const std::span<int64_t> elements = tensor.Elements<int64_t>();
  return {elements.begin(), elements.end()};
}

double OnnxNode::KnownNumber(int input) const {
  const Tensor tensor = Known(input);
  if (tensor.count() != 1) throw InputError("its input {} must be one number", input + 1);
  return tensor.At(0);
}

const Attribute* OnnxNode::Find(const std::string& name, int type, bool required) {
  unread_.erase(name);
  if (!HasAttribute(name)) {
    if (required) throw InputError("it lacks the attribute {}", name);
    return nullptr;
  }
  const Attribute* attribute = attributes_.at(name);
  if (attribute->type() != type) throw InputError("its attribute {} has the wrong type", name);
  return attribute;
}

int64_t OnnxNode::Int(const std::string& name, std::optional<int64_t> fallback) {
  const Attribute* attribute = Find(name, Attribute::INT, !fallback);
  return attribute != nullptr ? attribute->i() : *fallback;
}

double OnnxNode::Float(const std::string& name, std::optional<double> fallback) {
  const Attribute* attribute = Find(name, Attribute::FLOAT, !fallback);
  return attribute != nullptr ? attribute->f() : *fallback;
}

std::string OnnxNode::Text(const std::string& name, const std::string& fallback) {
  const Attribute* attribute = Find(name, Attribute::STRING, false);
  return attribute != nullptr ? attribute->s() : fallback;
}

Numbers OnnxNode::Ints(const std::string& name, const Numbers& fallback) {
  const Attribute* attribute = Find(name, Attribute::INTS, false);
  if (attribute == nullptr) return fallback;
  return {attribute->ints().begin(), attribute->ints().end()};
}

Ref OnnxNode::Data(const std::string& name) {
  const Attribute& a = *Find(name, HasAttribute(name) ? attributes_.at(name)->type() : 0, true);
  switch (a.type()) {
    case Attribute::INT:
      return Reshape(Integers({a.i()}), {});
    case Attribute::INTS:
      return Integers(Ints(name, {}));
    case Attribute::FLOAT:
      return Scalar(a.f(), v1::DATA_TYPE_F32);
    case Attribute::FLOATS:
      return Constant(Tensor::Decode(v1::DATA_TYPE_F32, {a.floats_size()}, Pack(a.floats())));
    default:
      return ReadTensor(a.t(), blobs_);
  }
}

Numbers OnnxNode::List(const std::string& name, int input) {
  return Has(input) ? KnownIntegers(input) : Ints(name, {});
}

void OnnxNode::RefuseUnread() const {
  if (!unread_.empty()) throw InputError("its attribute {} is not supported", *unread_.begin());
}

}  // namespace tuner::graph
