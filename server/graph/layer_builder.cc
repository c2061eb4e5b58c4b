// A layer's space, inputs and outputs. Its nodes are made in layer_nodes.cc.
#include "server/graph/layer_builder.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "server/graph/operations.h"
#include "server/layers/layer.h"

namespace tuner::graph {
namespace {

using L = v1::Layer;

// Within the limits of layer.proto, with room for the outputs' nodes.
constexpr size_t kMostInputs = 64;
constexpr size_t kMostNodes = 460;
constexpr int kMostOutputs = 8;

void SetView(L::View& view, v1::DataType type, const Strided& strided) {
  view.set_type(type);
  view.set_offset(strided.offset);
  view.mutable_strides()->Assign(strided.strides.begin(), strided.strides.end());
}

}  // namespace

LayerBuilder::LayerBuilder(Planner& planner, Ref root, const Axes& axes)
    : planner_(planner), root_(std::move(root)), root_at_(root_->rank()), top_{.outermost = true} {
  for (const int axis : axes) {
    if (root_->shape[axis] > 1) root_at_[axis].axis = static_cast<int>(top_.sizes.size());
    top_.sizes.push_back(root_->shape[axis]);
  }
  step_.label = root_->label;
}

int LayerBuilder::Write(const Axes& order, v1::DataType type) {
  Value(root_, root_at_, top_);
  AddOutput(root_, root_at_, order, type);
  AddSharedOutputs();

  // Until now every view had strides for as many axes as the space might come to have.
  const int rank = static_cast<int>(top_.sizes.size());
  layer_.mutable_sizes()->Assign(top_.sizes.begin(), top_.sizes.end());
  for (L::View& view : *layer_.mutable_inputs()) view.mutable_strides()->Truncate(rank);
  for (L::Output& out : *layer_.mutable_outputs())
    out.mutable_view()->mutable_strides()->Truncate(rank);
  ValidateLayer(layer_);

  const int buffer = step_.bindings.at("out0");
  v1::Work work;
  *work.mutable_layer() = std::move(layer_);
  planner_.AddStep(std::move(work), std::move(step_));
  return buffer;
}

uint32_t LayerBuilder::Add(Op op, const std::vector<uint32_t>& operands) {
  L::Node& node = *layer_.add_nodes();
  node.set_op(op);
  node.mutable_operands()->Assign(operands.begin(), operands.end());
  return layer_.nodes_size() - 1;
}

uint32_t LayerBuilder::Integer(Op op, int64_t value) {
  const uint32_t index = Add(op);
  Last().set_integer(value);
  return index;
}

uint32_t LayerBuilder::Number(double value, v1::DataType type) {
  if (!IsReal(type)) return Integer(L::OP_INTEGER, std::llround(value));
  beyond_half_ = beyond_half_ || (std::isfinite(value) && std::abs(value) > kLargestHalf);
  const uint32_t index = Add(L::OP_REAL);
  Last().set_real(static_cast<float>(value));
  return index;
}

int LayerBuilder::AddInput(const Place& place, const Map& at, const Scope& scope) {
  const int index = layer_.inputs_size();
  const Plan::Buffer& buffer = planner_.buffer(place.buffer);
  L::View& view = *layer_.add_inputs();
  SetView(view, buffer.type, place.view.Through(at, 2 * kMaxRank));
  view.set_weights(buffer.role == Plan::Buffer::kWeights);
  for (const auto& [axis, range] : scope.bounds) {
    L::View::Bound& bound = *view.add_bounds();
    bound.set_axis(axis);
    bound.set_begin(range.first);
    bound.set_end(range.second);
  }
  step_.bindings[fmt::format("in{}", index)] = place.buffer;
  return index;
}

void LayerBuilder::AddOutput(const Ref& node, const Map& at, const Axes& order, v1::DataType type) {
  uint32_t value = top_.values.at({node.get(), at});
  if (type == v1::DATA_TYPE_F16 && node->type != type && beyond_half_) {
    // A mask of the lowest fp32 must not become an infinity, of which later steps could make NaN.
    value = Add(L::OP_MAX, {value, Number(-kLargestHalf, type)});
    value = Add(L::OP_MIN, {value, Number(kLargestHalf, type)});
  }
  const Place place = planner_.Allocate(node, order, type);
  step_.bindings[fmt::format("out{}", layer_.outputs_size())] = place.buffer;
  L::Output& output = *layer_.add_outputs();
  output.set_node(value);
  SetView(*output.mutable_view(), type, place.view.Through(at, 2 * kMaxRank));
}

// What the layer computes on its way, and later steps need too, it also writes.
void LayerBuilder::AddSharedOutputs() {
  const auto elsewhere = [&](const Ref& user) {
    return !computed_.contains(user.get()) && !planner_.Find(user);
  };
  for (const auto& [node, at] : at_top_) {
    if (layer_.outputs_size() == kMostOutputs || planner_.Find(node) || node->constant ||
        AxesLeft(*node, at) != Axes() || std::ranges::none_of(planner_.Users(node), elsewhere)) {
      continue;
    }
    Axes order = AxesFrom(0, node->rank());
    std::ranges::stable_sort(order, {}, [&at = at](int axis) { return at[axis].axis; });
    AddOutput(node, at, order, planner_.StoredType(node));
  }
}

bool LayerBuilder::Spend(const Node& node) {
  const size_t operands = node.inputs.size();
  // A pasted input is chosen by two comparisons for each axis that it does not fill.
  size_t nodes = 2 + operands;
  for (size_t i = 0; node.kind == Kind::kPaste && i < operands; ++i) {
    for (int axis = 0; axis < node.rank(); ++axis) {
      if (node.inputs[i]->shape[axis] != node.shape[axis]) nodes += 8;
    }
  }
  if (inputs_ + operands - 1 > kMostInputs || nodes_ + nodes > kMostNodes) return false;
  inputs_ += operands - 1;
  nodes_ += nodes;
  return true;
}

std::optional<Axes> LayerBuilder::AxesLeft(const Node& node, const Map& at) const {
  Axes left = AxesFrom(0, static_cast<int>(top_.sizes.size()));
  std::erase_if(left, [&](int axis) { return top_.sizes[axis] == 1; });
  for (int axis = 0; axis < node.rank(); ++axis) {
    if (node.shape[axis] == 1) continue;
    const Coordinate& c = at[axis];
    if (c.axis < 0 || c.step != 1 || top_.sizes[c.axis] != node.shape[axis]) return std::nullopt;
    std::erase(left, c.axis);
  }
  return left;
}

int WriteByLayer(Planner& planner, const Ref& node, const Axes& order, v1::DataType type) {
  Axes axes = order;
  std::erase_if(axes, [&](int axis) { return node->shape[axis] == 1; });
  return LayerBuilder(planner, node, axes).Write(order, type);
}

void WriteAttention(Planner& planner, const Ref& node, const Axes& order) {
  LayerBuilder(planner, node, AxesFrom(0, 4)).Write(order, planner.StoredType(node));
}

}  // namespace tuner::graph
