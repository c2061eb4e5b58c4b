#include "server/graph/operations.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "common/base/error.h"
#include "common/data/names.h"

namespace tuner::graph {
namespace {

using L = v1::Layer;

void CheckAlike(const Node& a, const Node& b) {
  if (a.type != b.type) {
    throw InputError("it mixes the types {} and {}", Name(a.type), Name(b.type));
  }
}

void CheckReal(const Node& x) {
  if (!IsReal(x.type)) throw InputError("the type {} is not supported here", Name(x.type));
}

Ref NodeOf(const Operand& operand, const Operand& beside) {
  return operand.node ? operand.node : Scalar(operand.number, beside.node->type);
}

// The input's shape, with the sizes that the windows leave on its last axes.
Shape Windowed(Shape shape, const std::vector<Window>& windows, bool round_up) {
  auto size = shape.end() - std::ssize(windows);
  for (const Window& w : windows) {
    const int64_t room = *size + w.pad_begin + w.pad_end - w.span();
    if (room <= (round_up ? -w.stride : -1)) {
      throw InputError("its window spans {}, more than the padded input", w.span());
    }
    int64_t steps = (room + (round_up ? w.stride - 1 : 0)) / w.stride;
    // Rounding up never adds a window that starts beyond the input.
    if (round_up && steps * w.stride >= *size + w.pad_begin) --steps;
    *size++ = steps + 1;
  }
  return shape;
}

}  // namespace

Ref Constant(Tensor tensor) {
  Node node = {.kind = Kind::kConstant, .type = tensor.type, .shape = tensor.shape};
  node.data = std::move(tensor);
  return Make(std::move(node));
}

Ref Scalar(double value, v1::DataType type) {
  Tensor tensor = Tensor::Allocate(type, {});
  if (IsReal(type)) {
    tensor.Elements<float>()[0] = static_cast<float>(value);
  } else {
    tensor.Elements<int64_t>()[0] = std::llround(value);
  }
  return Constant(std::move(tensor));
}

Ref Integers(const std::vector<int64_t>& values) {
  Tensor tensor = Tensor::Allocate(v1::DATA_TYPE_I64, {std::ssize(values)});
  std::ranges::copy(values, tensor.Elements<int64_t>().begin());
  return Constant(std::move(tensor));
}

Ref Coordinates(const Shape& shape, int axis) {
  const int64_t size = shape[axis];
  Ref line;
  if (constexpr int64_t kSide = 256; size <= kSide) {
    std::vector<int64_t> values(size);
    std::iota(values.begin(), values.end(), 0);
    line = Integers(values);
  } else {
    // As a sum, a long one takes no memory until it is evaluated.
    const int64_t rows = (size + kSide - 1) / kSide;
    const Ref grid = Coordinates({rows, 1}, 0) * kSide + Coordinates({kSide}, 0);
    line = Slice(Reshape(grid, {rows * kSide}), 0, 0, size);
  }
  Shape result(shape.size(), 1);
  result[axis] = size;
  return Reshape(line, result);
}

Shape BroadcastShape(const Shape& a, const Shape& b) {
  Shape shape = a.size() > b.size() ? a : b;
  const Shape& shorter = a.size() > b.size() ? b : a;
  auto size = shape.end() - std::ssize(shorter);
  for (const int64_t other : shorter) {
    if (*size == 1) *size = other;
    if (other != 1 && other != *size) {
      throw InputError("the shapes {} and {} do not broadcast", ShapeText(a), ShapeText(b));
    }
    ++size;
  }
  return shape;
}

Ref Apply(Op op, Refs operands) {
  const Node& last = *operands.back();
  if (operands.size() > 1) CheckAlike(*operands[operands.size() - 2], last);
  if (op >= L::OP_EXP) CheckReal(last);
  const bool logical = op == L::OP_SELECT || (op >= L::OP_AND && op <= L::OP_NOT);
  if (logical && operands[0]->type != v1::DATA_TYPE_BOOL) {
    throw InputError("it needs the type bool, not {}", Name(operands[0]->type));
  }
  Shape shape;
  for (const Ref& operand : operands) shape = BroadcastShape(shape, operand->shape);
  return Make({.kind = Kind::kElementwise,
               .type = op >= L::OP_EQUAL && op <= L::OP_NOT ? v1::DATA_TYPE_BOOL : last.type,
               .shape = std::move(shape),
               .inputs = std::move(operands),
               .op = op});
}

Ref Cast(const Ref& x, v1::DataType type) {
  if (x->type == type) return x;
  return Make({Kind::kElementwise, type, x->shape, {x}, L::OP_CAST});
}

Ref Binary(Op op, const Operand& a, const Operand& b) {
  return Apply(op, {NodeOf(a, b), NodeOf(b, a)});
}

Ref Select(const Ref& condition, const Operand& a, const Operand& b) {
  return Apply(L::OP_SELECT, {condition, NodeOf(a, b), NodeOf(b, a)});
}

Ref Activate(const Ref& x, v1::Gemm::Activation activation) {
  switch (activation) {
    case v1::Gemm::ACTIVATION_RELU:
      return Max(x, 0);
    case v1::Gemm::ACTIVATION_RELU6:
      return Min(Max(x, 0), 6);
    case v1::Gemm::ACTIVATION_GELU:
      return x * 0.5 * (Apply(L::OP_ERF, {x * (1 / std::numbers::sqrt2)}) + 1);
    case v1::Gemm::ACTIVATION_GELU_TANH:
      return x * 0.5 *
             (Apply(L::OP_TANH, {(x + x * x * x * 0.044715) * std::sqrt(2 / std::numbers::pi)}) +
              1);
    case v1::Gemm::ACTIVATION_SILU:
      return x * Apply(L::OP_SIGMOID, {x});
    default:
      return x;
  }
}

Ref Rows(Op op, const Ref& x, Axes axes, double epsilon) {
  if (!Reduces(op)) CheckReal(*x);
  std::erase_if(axes, [&](int axis) { return x->shape[axis] == 1; });
  if (axes.empty()) return Reduces(op) ? x : x - x + (op == L::OP_SOFTMAX ? 1 : 0);
  std::ranges::sort(axes);
  Shape shape = x->shape;
  for (const int axis : axes) shape[axis] = Reduces(op) ? 1 : shape[axis];
  if (op == L::OP_ROW_MEAN && !IsReal(x->type)) {
    return Rows(L::OP_ROW_SUM, x, axes) / (static_cast<double>(x->count()) /
                                           static_cast<double>(std::max<int64_t>(Count(shape), 1)));
  }
  return Make({.kind = Kind::kRows,
               .type = x->type,
               .shape = std::move(shape),
               .inputs = {x},
               .op = op,
               .axes = std::move(axes),
               .real = epsilon});
}

Ref Pool(Op op, const Ref& x, const std::vector<Window>& windows, bool round_up) {
  if (op != L::OP_POOL_MAX) CheckReal(*x);
  const int first = x->rank() - static_cast<int>(windows.size());
  bool whole = true;
  bool single = true;
  for (int axis = first; const Window& w : windows) {
    if (std::max(w.pad_begin, w.pad_end) >= w.span()) {
      throw InputError("its padding must be smaller than its window");
    }
    const bool padded = w.pad_begin + w.pad_end > 0;
    whole = whole && !padded && w.size == x->shape[axis] && w.dilation == 1;
    single = single && w.size == 1 && w.stride == 1;
    ++axis;
  }
  if (single) return x;
  if (whole) {
    return Rows(op == L::OP_POOL_MAX ? L::OP_ROW_MAX : L::OP_ROW_MEAN, x,
                AxesFrom(first, x->rank()));
  }
  return Make({.kind = Kind::kPool,
               .type = x->type,
               .shape = Windowed(x->shape, windows, round_up),
               .inputs = {x},
               .op = op,
               .windows = windows});
}

Ref Convolve(const Ref& x, const Ref& weights, const std::vector<Window>& windows, int64_t groups) {
  CheckReal(*x);
  CheckAlike(*x, *weights);
  if (groups < 1 || x->shape[1] != weights->shape[1] * groups || weights->shape[0] % groups != 0) {
    throw InputError("weights of shape {} in {} groups do not fit an input of shape {}",
                     ShapeText(weights->shape), groups, ShapeText(x->shape));
  }
  Shape shape = Windowed(x->shape, windows, false);
  shape[1] = weights->shape[0];
  return Make({.kind = Kind::kConvolution,
               .type = x->type,
               .shape = std::move(shape),
               .inputs = {x, weights},
               .windows = windows,
               .groups = groups});
}

Ref Product(const Ref& a, const Ref& b) {
  CheckReal(*a);
  CheckAlike(*a, *b);
  if (a->rank() < 2 || b->rank() < 2) throw InputError("it needs matrices");
  const int64_t k = a->shape.back();
  if (k != b->shape.back()) {
    throw InputError("it multiplies rows of {} by columns of {}", k, b->shape.back());
  }
  const Shape batch = BroadcastShape({a->shape.begin(), a->shape.end() - 2},
                                     {b->shape.begin(), b->shape.end() - 2});
  const auto matrices = [&](int64_t rows, int64_t columns) {
    Shape shape = batch;
    shape.insert(shape.end(), {rows, columns});
    return shape;
  };
  const int64_t m = a->shape.end()[-2];
  const int64_t n = b->shape.end()[-2];
  return Make({Kind::kProduct,
               a->type,
               matrices(m, n),
               {Expand(a, matrices(m, k)), b->rank() == 2 ? b : Expand(b, matrices(n, k))}});
}

Axes AxesFrom(int first, int last) {
  Axes axes(std::max(last - first, 0));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

}  // namespace tuner::graph
