// What the importers of ONNX's operators are given. All that reads it throws InputError.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "server/graph/operations.h"

namespace onnx {
class AttributeProto;
class NodeProto;
class TensorProto;
}  // namespace onnx

namespace tuner {
class BlobStore;
}

namespace tuner::graph {

using Numbers = std::vector<int64_t>;

v1::DataType TypeOf(int64_t onnx_type);
// An external tensor's location is the hash of a blob, which is not read yet.
Ref ReadTensor(const onnx::TensorProto& tensor, const BlobStore& blobs);

// Refuses a number so large that arithmetic on it could overflow.
int64_t Bounded(int64_t number, int64_t least = -kMaxElements);
// ONNX's axes count from the end if they are negative.
int AxisOf(int64_t axis, int rank);
// Also refuses an axis that is named twice.
Axes AxesOf(const Numbers& axes, int rank);

// One node, with the values of its inputs.
class OnnxNode {
 public:
  // An optional input that was left out is null.
  OnnxNode(const onnx::NodeProto& proto, Refs inputs, int64_t opset, const BlobStore& blobs);

  int64_t opset() const { return opset_; }
  int input_count() const { return static_cast<int>(inputs_.size()); }
  int output_count() const;
  bool Has(int input) const { return input < input_count() && inputs_[input]; }
  const Ref& operator[](int input) const;
  // At least one, and none left out.
  Refs Inputs() const;

  // Inputs that must be known before the model runs.
  Numbers KnownIntegers(int input) const;
  double KnownNumber(int input) const;

  bool HasAttribute(const std::string& name) const { return attributes_.contains(name); }
  // Without a fallback, an attribute is required.
  int64_t Int(const std::string& name, std::optional<int64_t> fallback = {});
  double Float(const std::string& name, std::optional<double> fallback = {});
  std::string Text(const std::string& name, const std::string& fallback);
  Numbers Ints(const std::string& name, const Numbers& fallback);
  // An attribute that holds a tensor, a number or a list of numbers.
  Ref Data(const std::string& name);
  int Axis(std::optional<int64_t> fallback, int rank) {
    return AxisOf(Int("axis", fallback), rank);
  }
  // A list that older opsets have as an attribute and newer ones as an input. Empty if absent.
  Numbers List(const std::string& name, int input);

  // An attribute that no importer read may change what the operator means, so it is refused.
  void Ignore(const std::string& name) { unread_.erase(name); }
  void RefuseUnread() const;

 private:
  const onnx::AttributeProto* Find(const std::string& name, int type, bool required);
  Tensor Known(int input) const;

  const onnx::NodeProto& proto_;
  const Refs inputs_;
  const int64_t opset_;
  const BlobStore& blobs_;
  std::map<std::string, const onnx::AttributeProto*> attributes_;
  std::set<std::string> unread_;
};

// The outputs that are supported, which for most operators is the first.
struct Outputs {
  Outputs(Ref only) : nodes({std::move(only)}) {}
  Outputs(Refs all) : nodes(std::move(all)) {}

  Refs nodes;
};

// By operator.
using Importers = std::map<std::string, std::function<Outputs(OnnxNode&)>>;
Importers ArithmeticImporters();
Importers ShapeImporters();
Importers IndexingImporters();
Importers NetworkImporters();
Importers ReductionImporters();

}  // namespace tuner::graph
