#include "server/graph/planner.h"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <utility>

#include "common/base/error.h"
#include "server/graph/operations.h"

namespace tuner::graph {
namespace {

// It bounds the recursion that builds layers.
constexpr int kLongestChain = 40;

Axes RowMajor(const Node& node) { return AxesFrom(0, node.rank()); }

std::string KindName(const Node& node) {
  if (node.kind == Kind::kConvolution) return "Conv";
  return node.kind == Kind::kProduct ? "Gemm or MatMul" : "node";
}

}  // namespace

Shape StridesInOrder(const Shape& shape, const Axes& order) {
  Shape strides(shape.size());
  int64_t stride = 1;
  for (size_t i = order.size(); i-- > 0; stride *= shape[order[i]]) {
    strides[order[i]] = shape[order[i]] == 1 ? 0 : stride;
  }
  return strides;
}

std::optional<Shape> ReshapedStrides(const Shape& from, const Shape& strides, const Shape& to) {
  Shape result(to.size());
  // From the innermost axis on, a run of `left` evenly spaced elements is yet to be handed out.
  int64_t left = 1;
  int64_t stride = 0;
  size_t next = from.size();
  for (size_t axis = to.size(); axis-- > 0;) {
    if (to[axis] == 1) continue;
    while (left % to[axis] != 0) {
      if (from[--next] == 1) continue;
      if (left == 1) stride = strides[next];
      if (strides[next] != left * stride) return std::nullopt;
      left *= from[next];
    }
    result[axis] = stride;
    stride *= to[axis];
    left /= to[axis];
  }
  return result;
}

Planner::Planner(const Refs& inputs, Refs outputs, bool half)
    : outputs_(std::move(outputs)), half_(half), nodes_(Sorted(outputs_, IsConstant)) {
  for (size_t i = 0; const Ref& input : inputs) {
    Plan::Buffer& buffer = plan_.buffers[Allocate(input, RowMajor(*input), input->type).buffer];
    buffer.role = Plan::Buffer::kInput;
    buffer.name = InputName(i++);
  }
  for (const Ref& node : nodes_) {
    if (node->constant) continue;
    for (const Ref& input : node->inputs) users_[input].push_back(node);
  }
  for (Ref node : outputs_) {
    while (final_.insert(node).second && KeepsOrder(*node)) node = node->inputs[0];
  }
}

Plan Planner::Run() && {
  for (const Ref& node : nodes_) {
    try {
      if (!node->constant && !Find(node)) Visit(node);
      for (size_t i = 0; final_.contains(node) && i < outputs_.size(); ++i) {
        if (outputs_[i] == node) Deliver(i);
      }
    } catch (const InputError& error) {
      refusals_.Add(KindName(*node), node->label, error.what());
      Allocate(node, RowMajor(*node), InnerType(*node));
    }
  }
  refusals_.ThrowIfAny();
  return std::move(plan_);
}

void Planner::Visit(const Ref& node) {
  if (node->kind == Kind::kConvolution) return WriteConvolution(*this, node);
  if (node->kind == Kind::kProduct) return WriteProduct(*this, node);
  if (node->kind == Kind::kAttention) {
    // It is written as the transpose that follows wants it.
    Axes order = RowMajor(*node);
    if (const Refs& users = Users(node); users.size() == 1 && Permutes(*users[0])) {
      std::ranges::stable_sort(order, {}, [&](int axis) { return users[0]->map[axis].axis; });
    }
    return WriteAttention(*this, node, order);
  }
  if (node->kind == Kind::kReshape) {
    const Ref& input = node->inputs[0];
    std::optional<Place> place = Find(input);
    std::optional<Shape> strides;
    if (place) strides = ReshapedStrides(input->shape, place->view.strides, node->shape);
    places_[node] = strides ? Place{place->buffer, {place->view.offset, *strides}}
                            : Place{Dense(input, StoredType(node)),
                                    {0, StridesInOrder(node->shape, RowMajor(*node))}};
    return;
  }
  int chain = 0;
  for (const Ref& input : node->inputs) {
    if (!input->constant && !Find(input)) chain = std::max(chain, unwritten_[input]);
  }
  unwritten_[node] = chain + 1;
  if (chain >= kLongestChain) Locate(node);
}

void Planner::Deliver(size_t output) {
  const Ref& node = outputs_[output];
  const Axes order = RowMajor(*node);
  const std::optional<Place> place = Find(node);
  const bool in_place = place && IsDense(*place, *node, order, node->type) &&
                        buffer(place->buffer).role == Plan::Buffer::kActivation &&
                        buffer(place->buffer).count == node->count();
  const int index = in_place ? place->buffer : WriteByLayer(*this, node, order, node->type);
  plan_.buffers[index].role = Plan::Buffer::kOutput;
  plan_.buffers[index].name = OutputName(output);
}

std::optional<Place> Planner::Find(const Ref& node) const {
  if (places_.contains(node)) return places_.at(node);
  if (node->kind != Kind::kRemap || node->constant) return std::nullopt;
  std::optional<Place> place = Find(node->inputs[0]);
  if (place) place->view = place->view.Through(node->map, node->rank());
  return place;
}

Place Planner::Locate(const Ref& node) {
  if (const std::optional<Place> place = Find(node)) return *place;
  if (!node->constant) return LocateAs(node, StoredType(node));
  // A vector, such as a norm's scale, costs nothing to keep as exact as it is.
  const bool is_vector = std::ranges::count(node->shape, 1) >= node->rank() - 1;
  const v1::DataType wide = IsReal(node->type) ? v1::DATA_TYPE_F32 : v1::DATA_TYPE_I64;
  return LocateAs(node, is_vector || !IsDeviceType(node->type) ? wide : InnerType(*node));
}

Place Planner::LocateAs(const Ref& node, v1::DataType type) {
  const std::optional<Place> place = Find(node);
  if (place && buffer(place->buffer).type == type) return *place;
  const Axes order = NaturalOrder(node);
  return {Dense(node, order, type), {0, StridesInOrder(node->shape, order)}};
}

int Planner::Dense(const Ref& node, const Axes& order, v1::DataType type) {
  const std::optional<Place> place = Find(node);
  if (place && IsDense(*place, *node, order, type)) return place->buffer;
  const auto copy = dense_.find({node, StridesInOrder(node->shape, order), type});
  if (copy != dense_.end()) return copy->second;
  if (!node->constant) return WriteByLayer(*this, node, order, type);

  const int index = Allocate(node, order, type).buffer;
  Plan::Buffer& weights = plan_.buffers[index];
  weights.role = Plan::Buffer::kWeights;
  weights.name = fmt::format("weights{}", index);
  weights.content = Transpose(node, order);
  return index;
}

int Planner::Dense(const Ref& node, v1::DataType type) {
  return Dense(node, RowMajor(*node), type);
}

Place Planner::Allocate(const Ref& node, const Axes& order, v1::DataType type) {
  Place place = {static_cast<int>(plan_.buffers.size()), {0, StridesInOrder(node->shape, order)}};
  plan_.buffers.push_back({.type = type, .count = node->count()});
  // A constant has no one place: each user has it in the order and the type that suit it.
  if (!node->constant) places_.emplace(node, place);
  dense_.emplace(std::tuple(node, place.view.strides, type), place.buffer);
  return place;
}

void Planner::AddStep(v1::Work work, Plan::Step step) {
  const auto [part, is_new] = parts_.emplace(work.SerializeAsString(), parts_.size());
  if (is_new) {
    work.set_where(step.label);
    plan_.parts.push_back(std::move(work));
  }
  step.part = part->second;
  plan_.parts[step.part].set_weight(plan_.parts[step.part].weight() + 1);
  plan_.steps.push_back(std::move(step));
}

v1::DataType Planner::InnerType(const Node& node) const {
  return half_ && IsReal(node.type) ? v1::DATA_TYPE_F16 : node.type;
}

v1::DataType Planner::StoredType(const Ref& node) const {
  return final_.contains(node) ? node->type : InnerType(*node);
}

// That of the largest tensor in memory that it is made of, so that an image stays NHWC.
Axes Planner::NaturalOrder(Ref node) const {
  Axes order = RowMajor(*node);
  if (final_.contains(node)) return order;
  while (!Find(node)) {
    if (node->constant || node->kind == Kind::kRemap || node->kind == Kind::kGather) return order;
    node = *std::ranges::max_element(node->inputs, {}, [](const Ref& x) { return x->count(); });
    if (node->shape.size() != order.size()) return order;
  }
  Shape strides = Find(node)->view.strides;
  for (int64_t& stride : strides) stride = stride == 0 ? INT64_MAX : std::abs(stride);
  std::ranges::stable_sort(order, std::greater(), [&](int axis) { return strides[axis]; });
  return order;
}

bool Planner::IsDense(const Place& place, const Node& node, const Axes& order,
                      v1::DataType type) const {
  return buffer(place.buffer).type == type && place.view.offset == 0 &&
         place.view.strides == StridesInOrder(node.shape, order);
}

}  // namespace tuner::graph
