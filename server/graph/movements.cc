// The operations that only move elements.
#include <algorithm>
#include <optional>
#include <utility>

#include "common/base/error.h"
#include "server/graph/operations.h"

namespace tuner::graph {
namespace {

// So that one layer can always read them all.
constexpr size_t kMostParts = 16;

Shape WithoutOnes(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

// The shape that splits the axes of `a` wherever `b` has a boundary, if they all divide. `owners`
// receives the axis of `a` that each of its axes is a piece of.
std::optional<Shape> Refined(const Shape& a, Shape b, Axes& owners) {
  Shape pieces;
  auto other = b.begin();
  for (int axis = 0; int64_t size : a) {
    while (size > 1) {
      while (*other == 1) ++other;
      const int64_t piece = std::min(size, *other);
      if (size % piece != 0 || *other % piece != 0) return std::nullopt;
      size /= piece;
      *other /= piece;
      pieces.push_back(piece);
      owners.push_back(axis);
    }
    ++axis;
  }
  return pieces.size() <= kMaxRank ? std::optional(pieces) : std::nullopt;
}

// PyTorch's attention merges the axes of batch and head, transposes, and splits them again. If that
// is how `x` comes to have `shape`, this transposes without the merge, which would cost a copy.
Ref TransposeUnmerged(const Ref& x, const Shape& shape) {
  if (!Permutes(*x) || x->inputs[0]->kind != Kind::kReshape) return nullptr;
  const Ref& merged = x->inputs[0];
  const Ref& source = merged->inputs[0];
  Axes owners;
  const std::optional<Shape> pieces = Refined(merged->shape, source->shape, owners);
  if (!pieces) return nullptr;
  Axes order = AxesFrom(0, static_cast<int>(pieces->size()));
  std::ranges::stable_sort(order, {}, [&](int piece) { return x->map[owners[piece]].axis; });
  Shape transposed;
  for (const int piece : order) transposed.push_back((*pieces)[piece]);
  if (transposed != WithoutOnes(shape)) return nullptr;
  return Transpose(Reshape(source, *pieces), order);
}

Ref WithOnes(const Ref& x, const Shape& shape) {
  Map map(x->rank());
  for (int from = 0, to = 0; from < x->rank(); ++from) {
    if (x->shape[from] == 1) continue;
    while (shape[to] == 1) ++to;
    map[from].axis = to++;
  }
  return Remap(x, shape, std::move(map));
}

}  // namespace

Ref Remap(const Ref& x, Shape shape, Map map) {
  for (Coordinate& c : map) {
    if (c.axis >= 0 && shape[c.axis] == 1) c = {.start = c.start};
  }
  if (x->kind == Kind::kRemap) return Remap(x->inputs[0], std::move(shape), Compose(x->map, map));
  if (shape == x->shape && map == BroadcastMap(shape, shape.size())) return x;
  return Make({.kind = Kind::kRemap,
               .type = x->type,
               .shape = std::move(shape),
               .inputs = {x},
               .map = std::move(map)});
}

Ref Reshape(const Ref& x, const Shape& shape) {
  CheckShape(shape);
  if (Count(shape) != x->count()) {
    throw InputError("the shape {} cannot become {}", ShapeText(x->shape), ShapeText(shape));
  }
  if (KeepsOrder(*x)) return Reshape(x->inputs[0], shape);
  if (WithoutOnes(shape) == WithoutOnes(x->shape)) return WithOnes(x, shape);
  if (const Ref transposed = TransposeUnmerged(x, shape)) return WithOnes(transposed, shape);
  return Make({Kind::kReshape, x->type, shape, {x}});
}

Ref WithRank(const Ref& x, size_t rank) { return Expand(x, Shape(rank, 1)); }

Ref Transpose(const Ref& x, const Axes& order) {
  if (!std::ranges::is_permutation(order, AxesFrom(0, x->rank()))) {
    throw InputError("its order of axes does not fit the shape {}", ShapeText(x->shape));
  }
  Shape shape;
  Map map(order.size());
  for (const int axis : order) {
    map[axis].axis = static_cast<int>(shape.size());
    shape.push_back(x->shape[axis]);
  }
  return Remap(x, std::move(shape), std::move(map));
}

Ref SwapLastAxes(const Ref& x) {
  if (x->rank() < 2) throw InputError("it needs matrices");
  Axes order = AxesFrom(0, x->rank());
  std::swap(order.end()[-1], order.end()[-2]);
  return Transpose(x, order);
}

Ref Slice(const Ref& x, int axis, int64_t start, int64_t size, int64_t step) {
  const int64_t last = start + (size - 1) * step;
  if (size > 0 && (std::min(start, last) < 0 || std::max(start, last) >= x->shape[axis])) {
    throw InputError("it reaches beyond axis {} of the shape {}", axis, ShapeText(x->shape));
  }
  Shape shape = x->shape;
  Map map = BroadcastMap(shape, shape.size());
  shape[axis] = size;
  map[axis] = {axis, start, step};
  return Remap(x, std::move(shape), std::move(map));
}

Ref Expand(const Ref& x, const Shape& shape) {
  const Shape result = BroadcastShape(x->shape, shape);
  return Remap(x, result, BroadcastMap(x->shape, result.size()));
}

Ref Concatenate(Refs parts, int axis) {
  const Ref first = parts.front();
  std::erase_if(parts, [](const Ref& part) { return part->count() == 0; });
  if (parts.size() <= 1) return parts.empty() ? first : parts[0];
  if (parts.size() > kMostParts) {
    const auto middle = parts.begin() + std::ssize(parts) / 2;
    parts = {Concatenate({parts.begin(), middle}, axis), Concatenate({middle, parts.end()}, axis)};
  }
  Node node = {Kind::kPaste, first->type, first->shape, parts};
  node.shape[axis] = 0;
  for (const Ref& part : parts) {
    Shape fitting = node.shape;
    if (part->rank() == first->rank()) fitting[axis] = part->shape[axis];
    if (part->shape != fitting || part->type != first->type) {
      throw InputError("its inputs differ in type, or in shape: {} and {}", ShapeText(first->shape),
                       ShapeText(part->shape));
    }
    node.corners.emplace_back(first->rank())[axis] = node.shape[axis];
    node.shape[axis] += part->shape[axis];
  }
  return Make(std::move(node));
}

Ref Pad(const Ref& x, const Shape& before, const Shape& after, double value) {
  Shape shape = x->shape;
  for (size_t i = 0; i < shape.size(); ++i) shape[i] += before[i] + after[i];
  if (shape == x->shape) return x;
  return Make({.kind = Kind::kPaste,
               .type = x->type,
               .shape = std::move(shape),
               .inputs = {x},
               .corners = {before},
               .real = value});
}

Ref Gather(const Ref& x, const Ref& indices, int axis) {
  if (indices->type != v1::DATA_TYPE_I32 && indices->type != v1::DATA_TYPE_I64) {
    throw InputError("its indices must be i32 or i64");
  }
  Shape shape = x->shape;
  shape.insert(shape.erase(shape.begin() + axis), indices->shape.begin(), indices->shape.end());
  return Make({.kind = Kind::kGather,
               .type = x->type,
               .shape = std::move(shape),
               .inputs = {x, indices},
               .axes = {axis}});
}

}  // namespace tuner::graph
