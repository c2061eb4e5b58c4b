// The nodes of a layer for each kind of node of the graph.
#include <algorithm>

#include "server/graph/evaluator.h"
#include "server/graph/layer_builder.h"
#include "server/graph/operations.h"

namespace tuner::graph {

using L = v1::Layer;

uint32_t LayerBuilder::Value(const Ref& node, const Map& at, Scope& scope) {
  const std::pair key(node.get(), at);
  if (scope.values.contains(key)) return scope.values.at(key);
  std::optional<uint32_t> value;
  if (node->constant && node->count() == 1) {
    const Tensor number = Fold(node);
    value = IsReal(node->type) ? Number(number.At(0), node->type)
                               : Integer(L::OP_INTEGER, number.Elements<int64_t>()[0]);
  } else if (node->constant) {
    // One that is broadcast is kept at its own size.
    const bool broadcast = node->kind == Kind::kRemap && node->inputs[0]->count() < node->count();
    if (broadcast) value = Value(node->inputs[0], Compose(node->map, at), scope);
  } else if (!planner_.Find(node) && Spend(*node)) {
    value = Compute(node, at, scope);
    if (value) computed_.insert(node.get());
    if (value && scope.outermost) at_top_.emplace_back(node, at);
  }
  if (!value) {
    const int input = AddInput(planner_.Locate(node), at, scope);
    value = Add(L::OP_LOAD);
    Last().set_input(input);
  }
  return scope.values[key] = *value;
}

std::optional<uint32_t> LayerBuilder::Compute(const Ref& node, const Map& at, Scope& scope) {
  switch (node->kind) {
    case Kind::kElementwise:
      return Elementwise(*node, at, scope);
    case Kind::kRemap:
      return Value(node->inputs[0], Compose(node->map, at), scope);
    case Kind::kGather:
      return Gather(*node, at, scope);
    case Kind::kPaste:
      return Paste(*node, at, scope);
    case Kind::kRows:
      return scope.outermost ? Rows(*node, at) : std::nullopt;
    case Kind::kPool:
      return scope.outermost ? Pool(*node, at) : std::nullopt;
    default:
      // The planner has given all other kinds a place.
      return Attention(*node);
  }
}

uint32_t LayerBuilder::Elementwise(const Node& node, const Map& at, Scope& scope) {
  std::vector<uint32_t> operands;
  for (const Ref& input : node.inputs) {
    operands.push_back(Value(input, Compose(BroadcastMap(input->shape, node.rank()), at), scope));
  }
  uint32_t value = node.op == L::OP_CAST ? operands[0] : Add(node.op, operands);
  // A layer's integers have 64 bits, and narrower ones wrap.
  const bool wraps = !IsReal(node.type) && node.type != v1::DATA_TYPE_I64 && node.op < L::OP_SELECT;
  if (node.op == L::OP_CAST || wraps) {
    value = Add(L::OP_CAST, {value});
    Last().set_type(IsDeviceType(node.type) ? node.type : v1::DATA_TYPE_F32);
  }
  return value;
}

uint32_t LayerBuilder::Gather(const Node& node, const Map& at, Scope& scope) {
  const Ref& source = node.inputs[0];
  const Ref& indices = node.inputs[1];
  const int axis = node.axes[0];
  const auto first = at.begin() + axis;
  const auto last = first + indices->rank();
  const uint32_t index = Value(indices, {first, last}, scope);

  Map rest(at.begin(), first);
  rest.emplace_back();
  rest.insert(rest.end(), last, at.end());
  const Place place = planner_.Locate(source);
  const int input = AddInput(place, rest, scope);
  layer_.mutable_inputs(input)->set_gather_size(source->shape[axis]);
  layer_.mutable_inputs(input)->set_gather_stride(place.view.strides[axis]);
  const uint32_t value = Add(L::OP_LOAD, {index});
  Last().set_input(input);
  return value;
}

std::optional<uint32_t> LayerBuilder::Paste(const Node& node, const Map& at, Scope& scope) {
  if (std::ranges::any_of(at, [](const Coordinate& c) { return c.step != 1; })) return std::nullopt;
  std::optional<uint32_t> result;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const Ref& input = node.inputs[i];
    Scope inside = {.sizes = scope.sizes, .bounds = scope.bounds};
    Map seen = at;
    bool is_seen = true;
    for (int axis = 0; axis < node.rank(); ++axis) {
      Coordinate& c = seen[axis];
      c.start -= node.corners[i][axis];
      const std::pair<int64_t, int64_t> all(0, c.axis < 0 ? 1 : scope.sizes[c.axis]);
      const auto before = scope.bounds.contains(c.axis) ? scope.bounds.at(c.axis) : all;
      const std::pair range(std::max(before.first, -c.start),
                            std::min(before.second, input->shape[axis] - c.start));
      is_seen = is_seen && range.first < range.second;
      if (range != before) inside.bounds[c.axis] = range;
    }
    if (!is_seen) continue;
    const uint32_t value = Value(input, seen, inside);
    if (inside.bounds == scope.bounds) return value;

    std::optional<uint32_t> within;
    const auto require = [&](uint32_t test) {
      within = within ? Add(L::OP_AND, {*within, test}) : test;
    };
    for (const auto& [axis, range] : inside.bounds) {
      if (scope.bounds.contains(axis) && scope.bounds.at(axis) == range) continue;
      const uint32_t coordinate = Integer(L::OP_COORDINATE, axis);
      if (range.first > 0) {
        require(Add(L::OP_LESS_EQUAL, {Integer(L::OP_INTEGER, range.first), coordinate}));
      }
      if (range.second < scope.sizes[axis]) {
        require(Add(L::OP_LESS, {coordinate, Integer(L::OP_INTEGER, range.second)}));
      }
    }
    result = Add(L::OP_SELECT, {*within, value, result ? *result : Number(node.real, node.type)});
  }
  return result ? *result : Number(node.real, node.type);
}

std::optional<uint32_t> LayerBuilder::Rows(const Node& node, Map at) {
  std::optional<Axes> left = AxesLeft(node, at);
  if (!left || layer_.windows_size() > 0) return std::nullopt;
  const Ref& input = node.inputs[0];
  // A reduction's rows are the axes of the space that its result lacks, or else new ones.
  const bool grows = Reduces(node.op) && left->empty() && layer_.row_axes().empty();
  std::vector<uint32_t> rows;
  for (const int axis : node.axes) {
    if (grows) {
      at[axis] = {static_cast<int>(top_.sizes.size())};
      top_.sizes.push_back(input->shape[axis]);
    } else if (Reduces(node.op)) {
      const auto fit =
          std::ranges::find(*left, input->shape[axis], [&](int a) { return top_.sizes[a]; });
      if (fit == left->end()) return std::nullopt;
      at[axis] = {*fit};
      left->erase(fit);
    }
    rows.push_back(at[axis].axis);
  }
  std::ranges::sort(rows);
  if (!left->empty() ||
      (!layer_.row_axes().empty() && !std::ranges::equal(layer_.row_axes(), rows))) {
    return std::nullopt;
  }
  if (layer_.row_axes().empty()) step_.label = node.label;
  layer_.mutable_row_axes()->Assign(rows.begin(), rows.end());
  const uint32_t value = Add(node.op, {Value(input, at, top_)});
  Last().set_real(static_cast<float>(node.real));
  return value;
}

std::optional<uint32_t> LayerBuilder::Pool(const Node& node, Map at) {
  if (AxesLeft(node, at) != Axes() || layer_.windows_size() > 0 || !layer_.row_axes().empty()) {
    return std::nullopt;
  }
  const Ref& input = node.inputs[0];
  Scope inside = {.sizes = top_.sizes};
  for (size_t axis = node.shape.size() - node.windows.size(); const Window& w : node.windows) {
    if (node.shape[axis] == 1) {
      at[axis] = {static_cast<int>(top_.sizes.size())};
      top_.sizes.push_back(1);
      inside.sizes.push_back(1);
    }
    L::Window& window = *layer_.add_windows();
    window.set_axis(at[axis].axis);
    window.set_extent(input->shape[axis]);
    window.set_size(w.size);
    window.set_stride(w.stride);
    window.set_dilation(w.dilation);
    window.set_pad_begin(w.pad_begin);
    window.set_pad_end(w.pad_end);
    inside.sizes[window.axis()] = input->shape[axis++];
  }
  step_.label = node.label;
  return Add(node.op, {Value(input, at, inside)});
}

uint32_t LayerBuilder::Attention(const Node& node) {
  const auto read = [&](const Ref& x) {
    return AddInput(planner_.LocateAs(x, planner_.InnerType(node)), BroadcastMap(x->shape, 4),
                    top_);
  };
  L::Attention& attention = *layer_.mutable_attention();
  attention.set_q(read(node.inputs[0]));
  attention.set_k(read(node.inputs[1]));
  attention.set_v(read(node.inputs[2]));
  attention.set_keys(node.inputs[1]->shape[2]);
  attention.set_depth(node.inputs[1]->shape[3]);
  attention.set_scale(static_cast<float>(node.real));
  if (node.inputs.size() == 3) return Add(L::OP_ATTENTION);

  Scope scores = {.sizes = top_.sizes};
  scores.sizes[3] = attention.keys();
  const uint32_t mask = Value(node.inputs[3], BroadcastMap(node.inputs[3]->shape, 4), scores);
  // The mask's constants do not reach the output.
  beyond_half_ = false;
  return Add(L::OP_ATTENTION, {mask});
}

}  // namespace tuner::graph
