// Writes layers for tests, and has those that models are made of.
#pragma once

#include <cstdint>
#include <vector>

#include "tuner/v1/layer.pb.h"

namespace tuner {

using L = v1::Layer;
using Numbers = std::vector<int64_t>;

inline constexpr v1::DataType kF32 = v1::DATA_TYPE_F32, kF16 = v1::DATA_TYPE_F16,
                              kI64 = v1::DATA_TYPE_I64, kI32 = v1::DATA_TYPE_I32,
                              kI8 = v1::DATA_TYPE_I8, kU8 = v1::DATA_TYPE_U8,
                              kBool = v1::DATA_TYPE_BOOL;

// Row-major, with strides of 0 where the size is 1.
Numbers Dense(const Numbers& sizes);

L::View ViewOf(v1::DataType type, const Numbers& strides, int64_t offset = 0);
L::View Weights(L::View view);
L::View Gathering(L::View view, int64_t size, int64_t stride);
L::View Bounded(L::View view, uint32_t axis, int64_t begin, int64_t end);

// Its functions return the node that they add.
struct Builder {
  explicit Builder(const Numbers& sizes, const Numbers& row_axes = {});

  uint32_t Op(L::Op op, const std::vector<uint32_t>& operands = {}, float real = 0);
  uint32_t Load(const L::View& view, const std::vector<uint32_t>& index = {}, float outside = 0);
  uint32_t Real(float value) { return Op(L::OP_REAL, {}, value); }
  uint32_t Integer(int64_t value, L::Op op = L::OP_INTEGER);
  uint32_t Cast(uint32_t node, v1::DataType type);
  uint32_t Attend(const std::vector<L::View>& qkv, int64_t keys, int64_t depth,
                  const std::vector<uint32_t>& mask = {});
  void Window(uint32_t axis, int64_t extent, int64_t size, int64_t stride, int64_t pad_begin,
              int64_t pad_end, int64_t dilation = 1);
  const L& Store(uint32_t node, const L::View& view);

  L layer;
};

L ToChannelsLast(v1::DataType type, int64_t batch, int64_t side);
L BiasGelu(v1::DataType type, int64_t rows, int64_t length);
L MaxPoolNormRelu(v1::DataType type, int64_t batch, int64_t side, int64_t channels);
L GlobalMean(v1::DataType type, int64_t batch, int64_t pixels, int64_t channels);
L Softmax(v1::DataType type, int64_t rows, int64_t length);
L ResidualNorm(v1::DataType type, int64_t rows, int64_t length);
L EmbeddingNorm(v1::DataType type, int64_t rows, int64_t length);
// On the output of one product for Q, K and V, with a mask made of integers.
L EncoderAttention(v1::DataType type, int64_t batch, int64_t heads, int64_t tokens, int64_t depth);

}  // namespace tuner
