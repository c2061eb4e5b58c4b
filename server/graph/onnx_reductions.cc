// ONNX's reductions and normalisations.
#include <algorithm>

#include "common/base/error.h"
#include "server/graph/onnx_node.h"

namespace tuner::graph {
namespace {

using L = v1::Layer;
using Reducer = Ref (*)(const Ref&, const Axes&);

Ref Sum(const Ref& x, const Axes& axes) { return Rows(L::OP_ROW_SUM, x, axes); }
Ref Mean(const Ref& x, const Axes& axes) { return Rows(L::OP_ROW_MEAN, x, axes); }

// Truths are compared as integers.
Ref Extreme(Op op, const Ref& x, const Axes& axes) {
  const bool truth = x->type == v1::DATA_TYPE_BOOL;
  return Cast(Rows(op, truth ? Cast(x, v1::DATA_TYPE_I32) : x, axes), x->type);
}
Ref Largest(const Ref& x, const Axes& axes) { return Extreme(L::OP_ROW_MAX, x, axes); }
Ref Smallest(const Ref& x, const Axes& axes) { return Extreme(L::OP_ROW_MIN, x, axes); }

// Exporters multiply the sizes of a shape this way.
Ref Multiply(const Ref& x, const Axes& axes) {
  Ref product = x;
  for (const int axis : axes) {
    const Ref factors = product;
    if (factors->shape[axis] > 64) throw InputError("it can multiply up to 64 elements of an axis");
    product = Slice(factors, axis, 0, 1);
    for (int64_t i = 1; i < factors->shape[axis]; ++i)
      product = product * Slice(factors, axis, i, 1);
  }
  return product;
}

Ref LogSumExp(const Ref& x, const Axes& axes) {
  const Ref most = Largest(x, axes);
  return Apply(L::OP_LOG, {Sum(Apply(L::OP_EXP, {x - most}), axes)}) + most;
}

Ref KeepOrDrop(OnnxNode& n, const Ref& reduced, const Axes& axes) {
  if (n.Int("keepdims", 1) != 0) return reduced;
  Shape shape;
  for (int axis = 0; axis < reduced->rank(); ++axis) {
    if (std::ranges::count(axes, axis) == 0) shape.push_back(reduced->shape[axis]);
  }
  return Reshape(reduced, shape);
}

Ref Reduce(OnnxNode& n, Reducer reducer) {
  Axes axes = AxesOf(n.List("axes", 1), n[0]->rank());
  if (n.Int("noop_with_empty_axes", 0) == 0 && axes.empty()) axes = AxesFrom(0, n[0]->rank());
  return KeepOrDrop(n, reducer(n[0], axes), axes);
}

Ref Position(OnnxNode& n, Reducer extreme) {
  const Ref& x = n[0];
  const int axis = n.Axis(0, x->rank());
  const bool last = n.Int("select_last_index", 0) != 0;
  const Ref candidates = Select(Equal(x, extreme(x, {axis})), Coordinates(x->shape, axis),
                                last ? 0 : x->shape[axis] - 1);
  return KeepOrDrop(n, last ? Largest(candidates, {axis}) : Smallest(candidates, {axis}), {axis});
}

// Each output sums a masked row of its own, which suits the positions of tokens.
Ref CumSum(OnnxNode& n) {
  const int axis = AxisOf(n[1]->count() == 1 ? n.KnownIntegers(1)[0] : kMaxRank, n[0]->rank());
  Shape shape = n[0]->shape;
  shape.insert(shape.begin() + axis, 1);
  const Ref terms = Reshape(n[0], shape);
  shape[axis] = shape[axis + 1];
  Ref from = Coordinates(shape, axis + 1);
  Ref to = Coordinates(shape, axis);
  if (n.Int("reverse", 0) != 0) std::swap(from, to);
  const Ref counted = Binary(n.Int("exclusive", 0) != 0 ? L::OP_LESS : L::OP_LESS_EQUAL, from, to);
  return Reshape(Sum(Select(counted, terms, 0), {axis + 1}), n[0]->shape);
}

// Before opset 13 a row was all axes from `axis` on.
Ref Softmax(OnnxNode& n, Op op) {
  const int rank = n[0]->rank();
  if (n.opset() >= 13) return Rows(op, n[0], {n.Axis(-1, rank)});
  return Rows(op, n[0], AxesFrom(n.Axis(std::min(1, rank - 1), rank), rank));
}

// Parameters for x's axes from the second on: one for each channel, or else for each element.
Ref AlongChannels(const Ref& parameter, const Ref& x) {
  Shape shape = parameter->shape;
  shape.resize(std::max(x->rank() - 1, 0), 1);
  Ref aligned = Reshape(parameter, shape);
  if (BroadcastShape(x->shape, shape) != x->shape) throw InputError("its parameters do not fit");
  return aligned;
}

Ref BatchNormalization(OnnxNode& n) {
  if (n.Int("training_mode", 0) != 0) throw InputError("training mode is not supported");
  n.Ignore("momentum");
  // The parameters' shapes already tell it.
  n.Ignore("spatial");
  const auto wide = [&](int input) { return Cast(n[input], v1::DATA_TYPE_F32); };
  const auto fitted = [&](const Ref& p) { return Cast(AlongChannels(p, n[0]), n[0]->type); };
  const Ref scale = wide(1) / Sqrt(wide(4) + n.Float("epsilon", 1e-5));
  return n[0] * fitted(scale) + fitted(wide(2) - wide(3) * scale);
}

double Epsilon(OnnxNode& n) {
  // Statistics are always in fp32.
  n.Ignore("stash_type");
  return n.Float("epsilon", 1e-5);
}

Ref InstanceNormalization(OnnxNode& n) {
  const Ref y = Rows(L::OP_NORMALIZE, n[0], AxesFrom(2, n[0]->rank()), Epsilon(n));
  return y * AlongChannels(n[1], y) + AlongChannels(n[2], y);
}

Axes TrailingAxes(OnnxNode& n) { return AxesFrom(n.Axis(-1, n[0]->rank()), n[0]->rank()); }

Refs LayerNormalization(OnnxNode& n) {
  const Axes axes = TrailingAxes(n);
  const Ref y = Rows(L::OP_NORMALIZE, n[0], axes, Epsilon(n)) * n[1];
  const Ref x = Cast(n[0], v1::DATA_TYPE_F32);
  const Ref mean = Mean(x, axes);
  const Ref centred = x - mean;
  return {n.Has(2) ? y + n[2] : y, mean, 1 / Sqrt(Mean(centred * centred, axes) + Epsilon(n))};
}

Ref RmsNormalization(OnnxNode& n) {
  const Ref x = Cast(n[0], v1::DATA_TYPE_F32);
  return Cast(x / Sqrt(Mean(x * x, TrailingAxes(n)) + Epsilon(n)), n[1]->type) * n[1];
}

}  // namespace

Importers ReductionImporters() {
  Importers all = {
      {"ArgMax", [](OnnxNode& n) { return Position(n, Largest); }},
      {"ArgMin", [](OnnxNode& n) { return Position(n, Smallest); }},
      {"BatchNormalization", BatchNormalization},
      {"CumSum", CumSum},
      {"GlobalAveragePool", [](OnnxNode& n) { return Mean(n[0], AxesFrom(2, n[0]->rank())); }},
      {"GlobalMaxPool", [](OnnxNode& n) { return Largest(n[0], AxesFrom(2, n[0]->rank())); }},
      {"InstanceNormalization", InstanceNormalization},
      {"LayerNormalization", LayerNormalization},
      {"LogSoftmax", [](OnnxNode& n) { return Softmax(n, L::OP_LOG_SOFTMAX); }},
      {"RMSNormalization", RmsNormalization},
      {"Softmax", [](OnnxNode& n) { return Softmax(n, L::OP_SOFTMAX); }},
  };
  const std::map<std::string, Reducer> reducers = {
      {"ReduceL1", [](const Ref& x, const Axes& a) { return Sum(Apply(L::OP_ABS, {x}), a); }},
      {"ReduceL2", [](const Ref& x, const Axes& a) { return Sqrt(Sum(x * x, a)); }},
      {"ReduceLogSum", [](const Ref& x, const Axes& a) { return Apply(L::OP_LOG, {Sum(x, a)}); }},
      {"ReduceLogSumExp", LogSumExp},
      {"ReduceMax", Largest},
      {"ReduceMean", Mean},
      {"ReduceMin", Smallest},
      {"ReduceProd", Multiply},
      {"ReduceSum", Sum},
      {"ReduceSumSquare", [](const Ref& x, const Axes& a) { return Sum(x * x, a); }}};
  for (const auto& [name, reducer] : reducers) {
    all[name] = [reducer = reducer](OnnxNode& n) { return Reduce(n, reducer); };
  }
  return all;
}

}  // namespace tuner::graph
