#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "tuner/v1/operator.pb.h"

namespace tuner {

// As both vendors describe a tensor: in the order N, C, H, W, however it lies in memory.
struct Tensor4 {
  Tensor4(int64_t n, int64_t c, int64_t h, int64_t w, bool channels_last = false)
      : sizes{n, c, h, w}, strides{c * h * w, h * w, w, 1} {
    if (channels_last) strides = {c * h * w, 1, w * c, c};
  }

  std::array<int64_t, 4> sizes;
  std::array<int64_t, 4> strides;
};

// A convolution with its defaults filled in. Pairs are of height and width.
struct ConvolutionTensors {
  using Pair = std::array<int64_t, 2>;

  explicit ConvolutionTensors(const v1::Convolution& c)
      : channels_last(c.layout() == v1::Convolution::LAYOUT_NHWC),
        groups(std::max<int64_t>(c.groups(), 1)),
        pad_start{c.pad_height(), c.pad_width()},
        pad_end{c.has_pad_bottom() ? c.pad_bottom() : c.pad_height(),
                c.has_pad_right() ? c.pad_right() : c.pad_width()},
        stride{c.stride_height(), c.stride_width()},
        dilation{c.dilation_height(), c.dilation_width()},
        input(c.batch(), c.in_channels(), c.height(), c.width(), channels_last),
        weights(c.out_channels(), c.in_channels() / groups, c.filter_height(), c.filter_width(),
                channels_last),
        output(c.batch(), c.out_channels(), Outputs(0), Outputs(1), channels_last),
        bias(1, c.out_channels(), 1, 1, channels_last) {}

  int64_t Outputs(size_t axis) const {
    const int64_t window = (weights.sizes[2 + axis] - 1) * dilation[axis] + 1;
    return (input.sizes[2 + axis] + pad_start[axis] + pad_end[axis] - window) / stride[axis] + 1;
  }

  bool channels_last;
  int64_t groups;
  Pair pad_start;
  Pair pad_end;
  Pair stride;
  Pair dilation;
  Tensor4 input;
  Tensor4 weights;
  Tensor4 output;
  Tensor4 bias;
};

}  // namespace tuner
