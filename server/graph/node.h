// A model as a graph of a few primitive operators. Each node is one tensor, and owns its inputs.
#pragma once

#include <compare>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/base/files.h"
#include "server/graph/tensor.h"
#include "tuner/v1/layer.pb.h"
#include "tuner/v1/operator.pb.h"

namespace tuner::graph {

struct Node;
using Ref = std::shared_ptr<Node>;
using Refs = std::vector<Ref>;
using Axes = std::vector<int>;
using Op = v1::Layer::Op;

// `start`, plus `step` times the coordinate on `axis` of another index space, if there is an axis.
struct Coordinate {
  auto operator<=>(const Coordinate&) const = default;

  int axis = -1;
  int64_t start = 0;
  int64_t step = 1;
};
// Where each point of an index space looks in a tensor: a coordinate for each of the tensor's axes.
using Map = std::vector<Coordinate>;

// `outer` looks from a space into a middle tensor, and `inner` from that into another.
Map Compose(const Map& inner, const Map& outer);
// From a tensor of `rank` axes into one of `shape` that is broadcast to it.
Map BroadcastMap(const Shape& shape, size_t rank);

// Where a tensor's elements lie in memory.
struct Strided {
  // What a space of `rank` axes sees of it through `map`.
  Strided Through(const Map& map, size_t rank) const;

  int64_t offset = 0;
  Shape strides;
};

struct Window {
  int64_t span() const { return (size - 1) * dilation + 1; }

  int64_t size = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_begin = 0;
  int64_t pad_end = 0;
};

enum class Kind {
  kInput,
  // Its elements are `data`, or else in `file`.
  kConstant,
  // `op` of inputs that are broadcast.
  kElementwise,
  // Its input through `map`: a transpose, a slice, a broadcast, or axes of size 1 added or dropped.
  kRemap,
  kReshape,
  // Each input with its first element at its `corners` entry, and `real` wherever none lies.
  kPaste,
  // The slices of its first input on `axes[0]` that its second names.
  kGather,
  // `op` over `axes`, none of which has size 1. A reduction leaves them with size 1.
  kRows,
  // `op` over `windows`, which are for the last axes.
  kPool,
  // Of NCHW images and KCYX weights.
  kConvolution,
  // A[..., m, k] times the transpose of B[..., n, k]. Either their batches are alike or B is one
  // matrix, and then the result may have any shape that ends in n.
  kProduct,
  // softmax(`real` * Q K' + mask) V, of inputs with four axes. Only the optimiser makes these.
  kAttention,
};

struct Node {
  int rank() const { return static_cast<int>(shape.size()); }
  int64_t count() const { return Count(shape); }

  Kind kind = Kind::kInput;
  v1::DataType type = v1::DATA_TYPE_F32;
  Shape shape;
  Refs inputs;

  Op op = v1::Layer::OP_UNSPECIFIED;
  Map map;
  std::vector<Shape> corners;
  Axes axes;
  std::vector<Window> windows;
  int64_t groups = 1;
  double real = 0;

  // What the optimiser has fused into a convolution or a product. A third input is a residual.
  Ref bias;
  v1::Gemm::Activation activation = v1::Gemm::ACTIVATION_NONE;

  // The ONNX node that it comes from, or an input's name.
  std::string label;
  // It depends on no input. Such a node is evaluated only when its elements are needed, so that
  // weights and all that is made of them stay on disk. Small ones are then kept in `data`.
  bool constant = false;
  std::optional<Tensor> data;
  fs::path file;
  int depth = 0;
};

// Checks the node's shape and depth, and sets `constant`. Throws InputError.
Ref Make(Node node);

// The nodes that `roots` need, each after its inputs. It does not look behind a leaf.
Refs Sorted(const Refs& roots, const std::function<bool(const Node&)>& is_leaf);
inline bool IsConstant(const Node& node) { return node.constant; }

// Gives `label` to the node and all before it that have none.
void Label(const Ref& node, const std::string& label);

// Whether it only transposes, and adds or drops axes of size 1.
bool Permutes(const Node& node);
// Whether its elements are its input's, in the same order.
bool KeepsOrder(const Node& node);
inline bool IsView(const Node& node) {
  return node.kind == Kind::kRemap || node.kind == Kind::kReshape;
}
inline bool Reduces(Op op) { return op >= v1::Layer::OP_ROW_SUM && op <= v1::Layer::OP_ROW_MIN; }
// Whether kernels can read and write it.
bool IsDeviceType(v1::DataType type);

struct Graph {
  Refs inputs;
  Refs outputs;
  std::vector<std::string> output_names;
};

}  // namespace tuner::graph
