#include "tests/server/layers/builder.h"

#include <cfloat>
#include <cmath>

namespace tuner {
namespace {

L Normalized(Builder& b, uint32_t x, v1::DataType type, int64_t length) {
  const uint32_t normal = b.Op(L::OP_NORMALIZE, {x}, 1e-12F);
  const uint32_t scaled = b.Op(L::OP_MUL, {normal, b.Load(Weights(ViewOf(type, {0, 1})))});
  return b.Store(b.Op(L::OP_ADD, {scaled, b.Load(Weights(ViewOf(type, {0, 1})))}),
                 ViewOf(type, {length, 1}));
}

}  // namespace

Numbers Dense(const Numbers& sizes) {
  Numbers strides(sizes.size());
  int64_t stride = 1;
  for (size_t axis = sizes.size(); axis-- > 0; stride *= sizes[axis]) {
    strides[axis] = sizes[axis] == 1 ? 0 : stride;
  }
  return strides;
}

L::View ViewOf(v1::DataType type, const Numbers& strides, int64_t offset) {
  L::View view;
  view.set_type(type);
  view.mutable_strides()->Add(strides.begin(), strides.end());
  view.set_offset(offset);
  return view;
}

L::View Weights(L::View view) {
  view.set_weights(true);
  return view;
}

L::View Gathering(L::View view, int64_t size, int64_t stride) {
  view.set_gather_size(size);
  view.set_gather_stride(stride);
  return view;
}

L::View Bounded(L::View view, uint32_t axis, int64_t begin, int64_t end) {
  L::View::Bound& bound = *view.add_bounds();
  bound.set_axis(axis);
  bound.set_begin(begin);
  bound.set_end(end);
  view.set_offset(view.offset() - begin * view.strides(axis));
  return view;
}

Builder::Builder(const Numbers& sizes, const Numbers& row_axes) {
  layer.mutable_sizes()->Add(sizes.begin(), sizes.end());
  for (const int64_t axis : row_axes) layer.add_row_axes(axis);
}

uint32_t Builder::Op(L::Op op, const std::vector<uint32_t>& operands, float real) {
  L::Node& node = *layer.add_nodes();
  node.set_op(op);
  node.mutable_operands()->Add(operands.begin(), operands.end());
  node.set_real(real);
  return layer.nodes_size() - 1;
}

uint32_t Builder::Load(const L::View& view, const std::vector<uint32_t>& index, float outside) {
  const uint32_t node = Op(L::OP_LOAD, index, outside);
  layer.mutable_nodes(node)->set_input(layer.inputs_size());
  layer.mutable_nodes(node)->set_integer(static_cast<int64_t>(outside));
  *layer.add_inputs() = view;
  return node;
}

uint32_t Builder::Integer(int64_t value, L::Op op) {
  const uint32_t node = Op(op);
  layer.mutable_nodes(node)->set_integer(value);
  return node;
}

uint32_t Builder::Cast(uint32_t node, v1::DataType type) {
  const uint32_t cast = Op(L::OP_CAST, {node});
  layer.mutable_nodes(cast)->set_type(type);
  return cast;
}

uint32_t Builder::Attend(const std::vector<L::View>& qkv, int64_t keys, int64_t depth,
                         const std::vector<uint32_t>& mask) {
  L::Attention& attention = *layer.mutable_attention();
  attention.set_q(layer.inputs_size());
  attention.set_k(attention.q() + 1);
  attention.set_v(attention.q() + 2);
  layer.mutable_inputs()->Add(qkv.begin(), qkv.end());
  attention.set_keys(keys);
  attention.set_depth(depth);
  attention.set_scale(4 / std::sqrt(static_cast<float>(depth)));
  return Op(L::OP_ATTENTION, mask);
}

void Builder::Window(uint32_t axis, int64_t extent, int64_t size, int64_t stride, int64_t pad_begin,
                     int64_t pad_end, int64_t dilation) {
  L::Window& window = *layer.add_windows();
  window.set_axis(axis);
  window.set_extent(extent);
  window.set_size(size);
  window.set_stride(stride);
  window.set_pad_begin(pad_begin);
  window.set_pad_end(pad_end);
  window.set_dilation(dilation);
}

const L& Builder::Store(uint32_t node, const L::View& view) {
  L::Output& output = *layer.add_outputs();
  output.set_node(node);
  *output.mutable_view() = view;
  return layer;
}

L ToChannelsLast(v1::DataType type, int64_t batch, int64_t side) {
  Builder b({batch, 3, side, side});
  return b.Store(b.Load(ViewOf(kF32, Dense({batch, 3, side, side}))),
                 ViewOf(type, {3 * side * side, 1, 3 * side, 3}));
}

L BiasGelu(v1::DataType type, int64_t rows, int64_t length) {
  Builder b({rows, length});
  const uint32_t x =
      b.Op(L::OP_ADD, {b.Load(ViewOf(type, {length, 1})), b.Load(Weights(ViewOf(type, {0, 1})))});
  const uint32_t erf = b.Op(L::OP_ERF, {b.Op(L::OP_MUL, {x, b.Real(0.70710678F)})});
  const uint32_t half = b.Op(L::OP_MUL, {x, b.Real(0.5)});
  return b.Store(b.Op(L::OP_MUL, {half, b.Op(L::OP_ADD, {erf, b.Real(1)})}),
                 ViewOf(type, {length, 1}));
}

L MaxPoolNormRelu(v1::DataType type, int64_t batch, int64_t side, int64_t channels) {
  const Numbers sizes = {batch, (side + 1) / 2, (side + 1) / 2, channels};
  Builder b(sizes);
  for (const uint32_t axis : {1, 2}) b.Window(axis, side, 3, 2, 1, 1);
  uint32_t x = b.Op(L::OP_POOL_MAX, {b.Load(ViewOf(type, Dense({batch, side, side, channels})))});
  for (const L::Op op : {L::OP_MUL, L::OP_ADD})
    x = b.Op(op, {x, b.Load(Weights(ViewOf(type, {0, 0, 0, 1})))});
  return b.Store(b.Op(L::OP_MAX, {x, b.Real(0)}), ViewOf(type, Dense(sizes)));
}

L GlobalMean(v1::DataType type, int64_t batch, int64_t pixels, int64_t channels) {
  Builder b({batch, pixels, channels}, {1});
  return b.Store(b.Op(L::OP_ROW_MEAN, {b.Load(ViewOf(type, Dense({batch, pixels, channels})))}),
                 ViewOf(type, {channels, 0, 1}));
}

L Softmax(v1::DataType type, int64_t rows, int64_t length) {
  Builder b({rows, length}, {1});
  return b.Store(b.Op(L::OP_SOFTMAX, {b.Load(ViewOf(type, {length, 1}))}),
                 ViewOf(type, {length, 1}));
}

L ResidualNorm(v1::DataType type, int64_t rows, int64_t length) {
  Builder b({rows, length}, {1});
  const L::View view = ViewOf(type, {length, 1});
  return Normalized(b, b.Op(L::OP_ADD, {b.Load(view), b.Load(view)}), type, length);
}

L EmbeddingNorm(v1::DataType type, int64_t rows, int64_t length) {
  Builder b({rows, length}, {1});
  uint32_t x = b.Load(Weights(ViewOf(type, {length, 1})));
  for (const int64_t entries : {300, 2}) {
    const uint32_t index = b.Load(ViewOf(kI64, {1, 0}));
    x = b.Op(L::OP_ADD,
             {x, b.Load(Weights(Gathering(ViewOf(type, {0, 1}), entries, length)), {index})});
  }
  return Normalized(b, x, type, length);
}

L EncoderAttention(v1::DataType type, int64_t batch, int64_t heads, int64_t tokens, int64_t depth) {
  const int64_t hidden = heads * depth;
  Builder b({batch, heads, tokens, depth});
  const uint32_t seen = b.Cast(b.Load(ViewOf(kI64, {tokens, 0, 0, 1})), kF32);
  const uint32_t mask = b.Op(L::OP_MUL, {b.Op(L::OP_SUB, {b.Real(1), seen}), b.Real(-FLT_MAX)});
  const Numbers strides = {tokens * 3 * hidden, depth, 3 * hidden, 1};
  return b.Store(b.Attend({ViewOf(type, strides), ViewOf(type, strides, hidden),
                           ViewOf(type, strides, 2 * hidden)},
                          tokens, depth, {mask}),
                 ViewOf(type, {tokens * hidden, depth, hidden, 1}));
}

}  // namespace tuner
