// Makes nodes. Each function works out its result's shape, and throws InputError if there is none.
// Axes must be within their tensor's rank.
#pragma once

#include <vector>

#include "server/graph/node.h"

namespace tuner::graph {

Ref Constant(Tensor tensor);
Ref Scalar(double value, v1::DataType type);
Ref Integers(const std::vector<int64_t>& values);
// Each element's coordinate on `axis`. Its other sizes are 1.
Ref Coordinates(const Shape& shape, int axis);

Shape BroadcastShape(const Shape& a, const Shape& b);
Ref Apply(Op op, Refs operands);
Ref Cast(const Ref& x, v1::DataType type);

// A node, or a number that takes the type of the node beside it.
struct Operand {
  Operand(Ref ref) : node(std::move(ref)) {}
  Operand(double value) : number(value) {}

  Ref node;
  double number = 0;
};
Ref Binary(Op op, const Operand& a, const Operand& b);
Ref Select(const Ref& condition, const Operand& a, const Operand& b);
inline Ref operator+(const Operand& a, const Operand& b) { return Binary(v1::Layer::OP_ADD, a, b); }
inline Ref operator-(const Operand& a, const Operand& b) { return Binary(v1::Layer::OP_SUB, a, b); }
inline Ref operator*(const Operand& a, const Operand& b) { return Binary(v1::Layer::OP_MUL, a, b); }
inline Ref operator/(const Operand& a, const Operand& b) { return Binary(v1::Layer::OP_DIV, a, b); }
inline Ref Min(const Operand& a, const Operand& b) { return Binary(v1::Layer::OP_MIN, a, b); }
inline Ref Max(const Operand& a, const Operand& b) { return Binary(v1::Layer::OP_MAX, a, b); }
inline Ref Less(const Operand& a, const Operand& b) { return Binary(v1::Layer::OP_LESS, a, b); }
inline Ref Equal(const Operand& a, const Operand& b) { return Binary(v1::Layer::OP_EQUAL, a, b); }
inline Ref Not(const Ref& x) { return Apply(v1::Layer::OP_NOT, {x}); }
inline Ref Sqrt(const Ref& x) { return Apply(v1::Layer::OP_SQRT, {x}); }
Ref Activate(const Ref& x, v1::Gemm::Activation activation);

// A view of a view becomes one, and a view that changes nothing becomes its input.
Ref Remap(const Ref& x, Shape shape, Map map);
Ref Reshape(const Ref& x, const Shape& shape);
// Adds axes of size 1 in front, up to `rank`.
Ref WithRank(const Ref& x, size_t rank);
// Axis i of the result is axis `order[i]` of x.
Ref Transpose(const Ref& x, const Axes& order);
Ref SwapLastAxes(const Ref& x);
Ref Slice(const Ref& x, int axis, int64_t start, int64_t size, int64_t step = 1);
Ref Expand(const Ref& x, const Shape& shape);

Ref Concatenate(Refs parts, int axis);
// No pad is negative.
Ref Pad(const Ref& x, const Shape& before, const Shape& after, double value);
Ref Gather(const Ref& x, const Ref& indices, int axis);

Ref Rows(Op op, const Ref& x, Axes axes, double epsilon = 0);
Ref Pool(Op op, const Ref& x, const std::vector<Window>& windows, bool round_up);
Ref Convolve(const Ref& x, const Ref& weights, const std::vector<Window>& windows, int64_t groups);
// A times the transpose of B. Their batches are broadcast.
Ref Product(const Ref& a, const Ref& b);

// first, first + 1... last - 1.
Axes AxesFrom(int first, int last);

}  // namespace tuner::graph
