#include "server/graph/node.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "common/base/error.h"

namespace tuner::graph {
namespace {

// Nodes are destroyed recursively, so a chain must fit a thread's stack.
constexpr int kMaxDepth = 8000;

}  // namespace

Map Compose(const Map& inner, const Map& outer) {
  Map map = inner;
  for (Coordinate& c : map) {
    if (c.axis < 0) continue;
    const Coordinate& middle = outer[c.axis];
    c = {middle.axis, c.start + c.step * middle.start, middle.axis < 0 ? 1 : c.step * middle.step};
  }
  return map;
}

Map BroadcastMap(const Shape& shape, size_t rank) {
  Map map(shape.size());
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] != 1) map[i].axis = static_cast<int>(i + rank - shape.size());
  }
  return map;
}

Strided Strided::Through(const Map& map, size_t rank) const {
  Strided seen = {offset, Shape(rank)};
  for (size_t i = 0; i < map.size(); ++i) {
    seen.offset += map[i].start * strides[i];
    if (map[i].axis >= 0) seen.strides[map[i].axis] += map[i].step * strides[i];
  }
  return seen;
}

Ref Make(Node node) {
  CheckShape(node.shape);
  if (node.count() == 0 && node.kind != Kind::kInput) {
    node = {.kind = Kind::kConstant,
            .type = node.type,
            .shape = node.shape,
            .data = Tensor::Allocate(node.type, node.shape)};
  }
  node.constant = node.kind != Kind::kInput;
  node.depth = 0;
  for (const Ref& input : node.inputs) {
    if (input->count() == 0) throw InputError("an empty tensor is not supported here");
    node.constant = node.constant && input->constant;
    node.depth = std::max(node.depth, input->depth + 1);
  }
  if (node.depth > kMaxDepth) throw InputError("the graph is over {} operations deep", kMaxDepth);
  return std::make_shared<Node>(std::move(node));
}

Refs Sorted(const Refs& roots, const std::function<bool(const Node&)>& is_leaf) {
  Refs sorted;
  std::unordered_set<const Node*> seen;
  // Each with the number of its inputs that have been visited.
  std::vector<std::pair<Ref, size_t>> path;
  const auto visit = [&](const Ref& node) {
    if (!seen.insert(node.get()).second) return;
    path.emplace_back(node, is_leaf(*node) ? node->inputs.size() : 0);
  };
  for (const Ref& root : roots) {
    for (visit(root); !path.empty();) {
      auto& [node, next] = path.back();
      if (next < node->inputs.size()) {
        visit(node->inputs[next++]);
      } else {
        sorted.push_back(std::move(node));
        path.pop_back();
      }
    }
  }
  return sorted;
}

void Label(const Ref& node, const std::string& label) {
  for (const Ref& each : Sorted({node}, [](const Node& n) { return !n.label.empty(); })) {
    if (each->label.empty()) each->label = label;
  }
}

bool Permutes(const Node& node) {
  if (node.kind != Kind::kRemap || node.count() != node.inputs[0]->count()) return false;
  for (size_t axis = 0; const Coordinate& c : node.map) {
    const int64_t size = node.inputs[0]->shape[axis++];
    if (size > 1 && (c.axis < 0 || c.step != 1 || node.shape[c.axis] != size)) return false;
  }
  return true;
}

bool KeepsOrder(const Node& node) {
  if (!Permutes(node)) return node.kind == Kind::kReshape;
  Axes axes;
  for (size_t axis = 0; const Coordinate& c : node.map) {
    if (node.inputs[0]->shape[axis++] > 1) axes.push_back(c.axis);
  }
  return std::ranges::is_sorted(axes);
}

bool IsDeviceType(v1::DataType type) {
  return type == v1::DATA_TYPE_F32 || type == v1::DATA_TYPE_F16 || type == v1::DATA_TYPE_I32 ||
         type == v1::DATA_TYPE_I64 || type == v1::DATA_TYPE_I8 || type == v1::DATA_TYPE_U8 ||
         type == v1::DATA_TYPE_BOOL;
}

}  // namespace tuner::graph
