// ONNX's convolutions, pools and products.
#include <algorithm>
#include <cmath>
#include <limits>

#include "common/base/error.h"
#include "server/graph/onnx_node.h"

namespace tuner::graph {
namespace {

using L = v1::Layer;

std::vector<Window> Windows(OnnxNode& n, const Numbers& sizes, size_t most) {
  const size_t count = sizes.size();
  if (count < 1 || count > most) throw InputError("only 1 to {} spatial axes are supported", most);
  const Numbers strides = n.Ints("strides", Numbers(count, 1));
  const Numbers dilations = n.Ints("dilations", Numbers(count, 1));
  const Numbers pads = n.Ints("pads", Numbers(2 * count));
  if (n[0]->shape.size() != count + 2 || strides.size() != count || dilations.size() != count ||
      pads.size() != 2 * count) {
    throw InputError("its window does not fit an input of shape {}", ShapeText(n[0]->shape));
  }
  const std::string rule = n.Text("auto_pad", "NOTSET");
  std::vector<Window> windows;
  for (size_t i = 0; i < count; ++i) {
    Window w = {Bounded(sizes[i], 1), Bounded(strides[i], 1), Bounded(dilations[i], 1)};
    Bounded(w.span());
    if (rule == "SAME_UPPER" || rule == "SAME_LOWER") {
      const int64_t extent = n[0]->shape[i + 2];
      const int64_t total =
          std::max<int64_t>((extent - 1) / w.stride * w.stride + w.span() - extent, 0);
      w.pad_begin = (total + (rule == "SAME_LOWER" ? 1 : 0)) / 2;
      w.pad_end = total - w.pad_begin;
    } else if (rule == "NOTSET" || rule.empty()) {
      w.pad_begin = Bounded(pads[i], 0);
      w.pad_end = Bounded(pads[i + count], 0);
    } else if (rule != "VALID") {
      throw InputError("the padding {} is not supported", rule);
    }
    windows.push_back(w);
  }
  return windows;
}

// A line is an image of one row.
Ref AsImage(const Ref& x) {
  return x->rank() == 4 ? x : Reshape(x, {x->shape[0], x->shape[1], 1, x->shape[2]});
}

Ref Conv(OnnxNode& n) {
  const Shape& filter = n[1]->shape;
  const Numbers sizes(filter.begin() + std::min(n[1]->rank(), 2), filter.end());
  if (n.Ints("kernel_shape", sizes) != sizes) throw InputError("its weights do not fit its window");
  std::vector<Window> windows = Windows(n, sizes, 2);
  if (sizes.size() == 1) windows.insert(windows.begin(), Window());
  Ref y = Convolve(AsImage(n[0]), AsImage(n[1]), windows, Bounded(n.Int("group", 1)));
  if (n.Has(2)) y = y + Reshape(n[2], {filter[0], 1, 1});
  return sizes.size() == 2 ? y : Reshape(y, {y->shape[0], y->shape[1], y->shape[3]});
}

Ref ImportPool(OnnxNode& n, Op op) {
  // It is for MaxPool's indices.
  n.Ignore("storage_order");
  return Pool(op, n[0], Windows(n, n.Ints("kernel_shape", {}), 3), n.Int("ceil_mode", 0) != 0);
}

Ref AveragePool(OnnxNode& n) {
  return ImportPool(n,
                    n.Int("count_include_pad", 0) != 0 ? L::OP_POOL_PADDED_MEAN : L::OP_POOL_MEAN);
}

Ref Scaled(const Ref& x, double factor) { return factor == 1 ? x : x * factor; }

Ref Gemm(OnnxNode& n) {
  if (n[0]->rank() != 2 || n[1]->rank() != 2) throw InputError("it needs matrices");
  Ref y = Scaled(Product(n.Int("transA", 0) != 0 ? SwapLastAxes(n[0]) : n[0],
                         n.Int("transB", 0) != 0 ? n[1] : SwapLastAxes(n[1])),
                 n.Float("alpha", 1));
  const double beta = n.Float("beta", 1);
  return n.Has(2) && beta != 0 ? y + Scaled(n[2], beta) : y;
}

Ref MatMul(OnnxNode& n) {
  if (n[0]->rank() == 0 || n[1]->rank() == 0) throw InputError("it cannot multiply a scalar");
  const Ref y =
      Product(WithRank(n[0], 2), n[1]->rank() == 1 ? WithRank(n[1], 2) : SwapLastAxes(n[1]));
  Shape shape = y->shape;
  if (n[0]->rank() == 1) shape.erase(shape.end() - 2);
  if (n[1]->rank() == 1) shape.pop_back();
  return Reshape(y, shape);
}

// As [batch, head, token, channel].
Ref Heads(OnnxNode& n, int input, const char* attribute) {
  const Ref& x = n[input];
  n.Ignore(attribute);
  if (x->rank() == 4) return x;
  if (x->rank() != 3) throw InputError("its inputs need three or four axes");
  const int64_t heads = Bounded(n.Int(attribute), 1);
  return Transpose(Reshape(x, {x->shape[0], x->shape[1], heads, x->shape[2] / heads}),
                   {0, 2, 1, 3});
}

// Repeats each head of keys or values for the heads of queries that share it.
Ref ForEachHead(const Ref& x, int64_t heads) {
  const Shape& s = x->shape;
  if (s[1] == heads || s[1] == 0) return x;
  const Ref shared = Reshape(x, {s[0], s[1], 1, s[2], s[3]});
  return Reshape(Expand(shared, {heads / s[1], 1, 1}), {s[0], heads, s[2], s[3]});
}

Ref Attention(OnnxNode& n) {
  if (n.Has(4) || n.Has(5) || n.Has(6)) throw InputError("a cache of keys is not supported");
  if (n.Float("softcap", 0) != 0) throw InputError("softcap is not supported");
  n.Ignore("qk_matmul_output_mode");
  n.Ignore("softmax_precision");
  const Ref q = Heads(n, 0, "q_num_heads");
  const Ref k = ForEachHead(Heads(n, 1, "kv_num_heads"), q->shape[1]);
  const Ref v = ForEachHead(Heads(n, 2, "kv_num_heads"), q->shape[1]);
  Ref scores = Product(q, k) * n.Float("scale", 1 / std::sqrt(q->shape[3]));
  const auto allow = [&](const Ref& allowed) {
    scores = Select(allowed, scores, -std::numeric_limits<double>::infinity());
  };
  if (n.Has(3) && n[3]->type == v1::DATA_TYPE_BOOL) {
    allow(n[3]);
  } else if (n.Has(3)) {
    scores = scores + n[3];
  }
  if (scores->rank() != 4) throw InputError("its mask has too many axes");
  if (n.Int("is_causal", 0) != 0) {
    allow(Binary(L::OP_LESS_EQUAL, Coordinates(scores->shape, 3), Coordinates(scores->shape, 2)));
  }
  Ref y = Product(Rows(L::OP_SOFTMAX, scores, {3}), SwapLastAxes(v));
  if (n[0]->rank() == 4) return y;
  const Shape& s = y->shape;
  return Reshape(Transpose(y, {0, 2, 1, 3}), {s[0], s[2], s[1] * s[3]});
}

}  // namespace

Importers NetworkImporters() {
  return {
      {"Attention", Attention},
      {"AveragePool", AveragePool},
      {"Conv", Conv},
      {"Gemm", Gemm},
      {"MatMul", MatMul},
      {"MaxPool", [](OnnxNode& n) { return ImportPool(n, L::OP_POOL_MAX); }},
  };
}

}  // namespace tuner::graph
