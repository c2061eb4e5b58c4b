// ONNX's operators that make constants, or change a shape.
#include <algorithm>
#include <cmath>

#include "common/base/error.h"
#include "server/graph/onnx_node.h"

namespace tuner::graph {
namespace {

Shape KnownShape(OnnxNode& n, int input) {
  Shape shape = n.KnownIntegers(input);
  CheckShape(shape);
  return shape;
}

Ref ImportConstant(OnnxNode& n) {
  for (const char* name : {"value_float", "value_floats", "value_int", "value_ints"}) {
    if (n.HasAttribute(name)) return n.Data(name);
  }
  return n.Data("value");
}

Ref ConstantOfShape(OnnxNode& n) {
  const Ref value = n.HasAttribute("value") ? n.Data("value") : Scalar(0, v1::DATA_TYPE_F32);
  return Expand(Reshape(value, {}), KnownShape(n, 0));
}

Ref ImportShape(OnnxNode& n) {
  const int64_t rank = n[0]->rank();
  const auto position = [&](int64_t i) {
    return std::clamp<int64_t>(i < 0 ? i + rank : i, 0, rank);
  };
  const int64_t start = position(n.Int("start", 0));
  const int64_t end = std::max(start, position(n.Int("end", rank)));
  return Integers({n[0]->shape.begin() + start, n[0]->shape.begin() + end});
}

Ref Range(OnnxNode& n) {
  const double steps = std::ceil((n.KnownNumber(1) - n.KnownNumber(0)) / n.KnownNumber(2));
  if (!(steps <= kMaxElements)) throw InputError("it would have {} elements", steps);
  const Ref counts = Coordinates({static_cast<int64_t>(std::max(steps, 0.0))}, 0);
  return Cast(counts, n[0]->type) * Reshape(n[2], {}) + Reshape(n[0], {});
}

Ref ImportReshape(OnnxNode& n) {
  Shape shape = n.KnownIntegers(1);
  const bool zeros_copy = n.Int("allowzero", 0) == 0;
  for (size_t i = 0; i < std::min(shape.size(), n[0]->shape.size()); ++i) {
    if (zeros_copy && shape[i] == 0) shape[i] = n[0]->shape[i];
  }
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    CheckShape(shape);
    *open = n[0]->count() / std::max<int64_t>(Count(shape), 1);
  }
  return Reshape(n[0], shape);
}

Ref Flatten(OnnxNode& n) {
  const int rank = n[0]->rank();
  const int axis = n.Int("axis", 1) == rank ? rank : n.Axis(1, rank);
  const std::span<const int64_t> shape = n[0]->shape;
  return Reshape(n[0], {Count(shape.first(axis)), Count(shape.subspan(axis))});
}

Ref Squeeze(OnnxNode& n) {
  const Axes axes = AxesOf(n.List("axes", 1), n[0]->rank());
  Shape shape;
  for (int axis = 0; const int64_t size : n[0]->shape) {
    if (axes.empty() ? size != 1 : std::ranges::count(axes, axis++) == 0) shape.push_back(size);
  }
  return Reshape(n[0], shape);
}

Ref Unsqueeze(OnnxNode& n) {
  const Numbers listed = n.List("axes", 1);
  CheckShape(Shape(listed.size(), 1));
  Axes axes = AxesOf(listed, n[0]->rank() + static_cast<int>(listed.size()));
  std::ranges::sort(axes);
  Shape shape = n[0]->shape;
  for (const int axis : axes) shape.insert(shape.begin() + axis, 1);
  return Reshape(n[0], shape);
}

Ref ImportTranspose(OnnxNode& n) {
  const Axes forward = AxesFrom(0, n[0]->rank());
  return Transpose(n[0], AxesOf(n.Ints("perm", {forward.rbegin(), forward.rend()}), n[0]->rank()));
}

Ref Tile(OnnxNode& n) {
  const Shape repeats = KnownShape(n, 1);
  if (repeats.size() != n[0]->shape.size()) throw InputError("it needs a count for each axis");
  Ref x = n[0];
  for (size_t axis = 0; axis < repeats.size(); ++axis) {
    Shape shape = x->shape;
    const int64_t size = shape[axis];
    shape[axis] *= repeats[axis];
    if (size == 1 || repeats[axis] == 1) {
      x = Expand(x, shape);
      continue;
    }
    const int64_t outer = Count(std::span(shape).first(axis));
    const int64_t inner = size * DenseStrides(x->shape)[axis];
    x = Reshape(Expand(Reshape(x, {outer, 1, inner}), {outer, repeats[axis], inner}), shape);
  }
  return x;
}

int64_t BlockSize(OnnxNode& n) {
  const int64_t size = n.Int("blocksize");
  if (n[0]->rank() != 4 || size < 1 || size > 1024) {
    throw InputError("it needs an image, and a block size from 1 to 1024");
  }
  return size;
}

Ref DepthToSpace(OnnxNode& n) {
  const int64_t b = BlockSize(n);
  const Shape& s = n[0]->shape;
  const int64_t depth = s[1] / (b * b);
  const Ref blocks =
      n.Text("mode", "DCR") == "DCR"
          ? Transpose(Reshape(n[0], {s[0], b, b, depth, s[2], s[3]}), {0, 3, 4, 1, 5, 2})
          : Transpose(Reshape(n[0], {s[0], depth, b, b, s[2], s[3]}), {0, 1, 4, 2, 5, 3});
  return Reshape(blocks, {s[0], depth, s[2] * b, s[3] * b});
}

Ref SpaceToDepth(OnnxNode& n) {
  const int64_t b = BlockSize(n);
  const Shape& s = n[0]->shape;
  const Ref blocks = Reshape(n[0], {s[0], s[1], s[2] / b, b, s[3] / b, b});
  return Reshape(Transpose(blocks, {0, 3, 5, 1, 2, 4}), {s[0], s[1] * b * b, s[2] / b, s[3] / b});
}

}  // namespace

Importers ShapeImporters() {
  return {
      {"Constant", ImportConstant},
      {"ConstantOfShape", ConstantOfShape},
      {"DepthToSpace", DepthToSpace},
      {"Expand", [](OnnxNode& n) { return Expand(n[0], KnownShape(n, 1)); }},
      {"Flatten", Flatten},
      {"Range", Range},
      {"Reshape", ImportReshape},
      {"Shape", ImportShape},
      {"Size", [](OnnxNode& n) { return Reshape(Integers({n[0]->count()}), {}); }},
      {"SpaceToDepth", SpaceToDepth},
      {"Squeeze", Squeeze},
      {"Tile", Tile},
      {"Transpose", ImportTranspose},
      {"Unsqueeze", Unsqueeze},
  };
}

}  // namespace tuner::graph
