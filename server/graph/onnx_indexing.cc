// ONNX's operators that pick, join and pad.
#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "common/base/error.h"
#include "server/graph/onnx_node.h"

namespace tuner::graph {
namespace {

using L = v1::Layer;

// The axes that are listed, or else the first `count`.
Axes AxesOrFirst(Numbers listed, size_t count, int rank) {
  if (listed.empty()) {
    listed.resize(count);
    std::iota(listed.begin(), listed.end(), 0);
  }
  if (listed.size() != count) throw InputError("its lists differ in length");
  return AxesOf(listed, rank);
}

Ref ImportSlice(OnnxNode& n) {
  Ref x = n[0];
  const Numbers starts = n.List("starts", 1);
  const Numbers ends = n.List("ends", 2);
  const Numbers steps = n.Has(4) ? n.KnownIntegers(4) : Numbers(starts.size(), 1);
  const Axes axes = AxesOrFirst(n.List("axes", 3), starts.size(), x->rank());
  if (ends.size() != starts.size() || steps.size() != starts.size()) {
    throw InputError("its lists differ in length");
  }
  for (size_t i = 0; i < starts.size(); ++i) {
    const int64_t size = x->shape[axes[i]];
    const int64_t step = std::clamp(steps[i], -kMaxElements, kMaxElements);
    if (step == 0) throw InputError("a step is 0");
    const auto position = [&](int64_t p, int64_t least) {
      return std::min(std::max(p < 0 ? p + size : p, least), step < 0 ? size - 1 : size);
    };
    const int64_t start = position(starts[i], 0);
    const int64_t reach = step < 0 ? start - position(ends[i], -1) : position(ends[i], 0) - start;
    x = Slice(x, axes[i], start, reach > 0 ? (reach - 1) / std::abs(step) + 1 : 0, step);
  }
  return x;
}

Refs Split(OnnxNode& n) {
  const int axis = n.Axis(0, n[0]->rank());
  const int64_t total = n[0]->shape[axis];
  Numbers sizes = n.List("split", 1);
  n.Ignore("num_outputs");
  if (const int64_t parts = n.output_count(); sizes.empty()) {
    sizes.assign(parts, (total + parts - 1) / parts);
    sizes.back() = total - sizes[0] * (parts - 1);
  }
  Refs parts;
  int64_t start = 0;
  for (const int64_t size : sizes) {
    parts.push_back(Slice(n[0], axis, start, Bounded(size, 0)));
    start += size;
  }
  if (start != total) throw InputError("its parts add up to {}, not {}", start, total);
  return parts;
}

// What lies `count` elements before or after an axis, in a mode other than "constant".
Ref Margin(const Ref& x, int axis, int64_t count, bool after, const std::string& mode) {
  const int64_t size = x->shape[axis];
  if (mode == "reflect") return Slice(x, axis, after ? size - 2 : count, count, -1);
  if (mode == "wrap") return Slice(x, axis, after ? 0 : size - count, count);
  if (mode != "edge") throw InputError("the mode {} is not supported", mode);
  Shape shape = x->shape;
  shape[axis] = count;
  return Expand(Slice(x, axis, after ? size - 1 : 0, 1), shape);
}

Ref ImportPad(OnnxNode& n) {
  Ref x = n[0];
  const Numbers pads = n.List("pads", 1);
  const Axes axes = AxesOrFirst(n.List("axes", 3), pads.size() / 2, x->rank());
  if (pads.size() != 2 * (n.Has(3) ? axes.size() : x->shape.size())) {
    throw InputError("it needs two pads for each axis");
  }
  const std::string mode = n.Text("mode", "constant");
  const double value = n.Has(2) ? n.KnownNumber(2) : n.Float("value", 0);
  Shape before(x->rank());
  Shape after(x->rank());
  for (size_t i = 0; const int axis : axes) {
    const int64_t first = Bounded(pads[i]);
    const int64_t last = Bounded(pads[i++ + axes.size()]);
    before[axis] = std::max<int64_t>(first, 0);
    after[axis] = std::max<int64_t>(last, 0);
    const int64_t cut = before[axis] - first;
    x = Slice(x, axis, cut, x->shape[axis] - cut - (after[axis] - last));
    if (mode == "constant") continue;
    x = Concatenate(
        {Margin(x, axis, before[axis], false, mode), x, Margin(x, axis, after[axis], true, mode)},
        axis);
  }
  return mode == "constant" ? Pad(x, before, after, value) : x;
}

Ref ImportGather(OnnxNode& n) {
  const int axis = n.Axis(0, n[0]->rank());
  Ref gathered = Gather(n[0], n[1], axis);
  if (n[1]->count() != 1 || !n[1]->constant) return gathered;
  const int64_t index = Bounded(n.KnownIntegers(1)[0]);
  const Ref slice = Slice(n[0], axis, index < 0 ? index + n[0]->shape[axis] : index, 1);
  return Reshape(slice, gathered->shape);
}

Ref FromStart(const Ref& indices, int64_t size) {
  if (IsReal(indices->type)) throw InputError("its indices must be integers");
  const Ref wide = Cast(indices, v1::DATA_TYPE_I64);
  return Select(Less(wide, 0), wide + size, wide);
}

Ref GatherElements(OnnxNode& n) {
  const Ref& x = n[0];
  const int axis = n.Axis(0, x->rank());
  if (n[1]->rank() != x->rank()) throw InputError("its inputs differ in rank");
  const Shape strides = DenseStrides(x->shape);
  Ref element = FromStart(n[1], x->shape[axis]) * strides[axis];
  for (int other = 0; other < x->rank(); ++other) {
    if (other != axis) element = element + Coordinates(n[1]->shape, other) * strides[other];
  }
  return Gather(Reshape(x, {x->count()}), element, 0);
}

Ref GatherNd(OnnxNode& n) {
  const Shape& shape = n[0]->shape;
  const int64_t batch = Bounded(n.Int("batch_dims", 0), 0);
  const int last = AxisOf(-1, n[1]->rank());
  const int64_t indexed = batch + n[1]->shape[last];
  if (batch > last || indexed > n[0]->rank() || indexed == batch) {
    throw InputError("its indices do not fit the shape {}", ShapeText(shape));
  }
  Ref row = Scalar(0, v1::DATA_TYPE_I64);
  for (int axis = 0; axis < indexed; ++axis) {
    row = row * shape[axis] + (axis < batch
                                   ? Coordinates(n[1]->shape, axis)
                                   : FromStart(Slice(n[1], last, axis - batch, 1), shape[axis]));
  }
  Shape rows = {Count(std::span(shape).first(indexed))};
  rows.insert(rows.end(), shape.begin() + indexed, shape.end());
  return Gather(Reshape(n[0], rows), Reshape(row, {row->shape.begin(), row->shape.end() - 1}), 0);
}

Ref OneHot(OnnxNode& n) {
  const int64_t depth = Bounded(n[1]->count() == 1 ? n.KnownIntegers(1)[0] : 0, 1);
  const int axis = n.Axis(-1, n[0]->rank() + 1);
  Shape shape = n[0]->shape;
  shape.insert(shape.begin() + axis, 1);
  const Ref indices = FromStart(Cast(Reshape(n[0], shape), v1::DATA_TYPE_I64), depth);
  shape[axis] = depth;
  const Ref values = Reshape(n[2], {2});
  return Select(Equal(indices, Coordinates(shape, axis)), Slice(values, 0, 1, 1),
                Slice(values, 0, 0, 1));
}

Ref Trilu(OnnxNode& n) {
  const Ref& x = n[0];
  const int row = AxisOf(-2, x->rank());
  const Ref diagonal = Coordinates(x->shape, row + 1) - Coordinates(x->shape, row);
  const Operand k = n.Has(1) ? Operand(Reshape(n[1], {})) : Operand(0.0);
  return Select(n.Int("upper", 1) != 0 ? Binary(L::OP_LESS_EQUAL, k, diagonal)
                                       : Binary(L::OP_LESS_EQUAL, diagonal, k),
                x, 0);
}

}  // namespace

Importers IndexingImporters() {
  return {
      {"Concat", [](OnnxNode& n) { return Concatenate(n.Inputs(), n.Axis({}, n[0]->rank())); }},
      {"Gather", ImportGather},
      {"GatherElements", GatherElements},
      {"GatherND", GatherNd},
      {"OneHot", OneHot},
      {"Pad", ImportPad},
      {"Slice", ImportSlice},
      {"Split", Split},
      {"Trilu", Trilu},
  };
}

}  // namespace tuner::graph
