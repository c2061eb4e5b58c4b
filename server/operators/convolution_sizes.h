#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "tuner/v1/job.pb.h"

namespace tuner {

// A convolution along its height or its width.
struct Axis {
  int64_t in;
  int64_t filter;
  int64_t pad;
  int64_t pad_end;
  int64_t stride;
  int64_t dilation;

  int64_t padded() const { return pad + in + pad_end; }
  int64_t window() const { return (filter - 1) * dilation + 1; }
  int64_t out() const { return (padded() - window()) / stride + 1; }
  // False if every tap of every window lies in the padding.
  bool ReachesInput() const;
};

// The sizes of a convolution that is possible and within the limits.
struct ConvolutionSizes {
  // Throws InputError for any other.
  explicit ConvolutionSizes(const v1::Convolution& convolution);

  int64_t pixels() const { return batch * y.out() * x.out(); }
  int64_t taps() const { return y.filter * x.filter; }
  int64_t group_channels() const { return in_channels / groups; }
  int64_t terms() const { return taps() * group_channels(); }
  int64_t input_count() const { return batch * y.in * x.in * in_channels; }
  int64_t weight_count() const { return out_channels * terms(); }
  int64_t output_count() const { return pixels() * out_channels; }
  // Whether each output pixel is made of the input pixel in the same place.
  bool is_pointwise() const;

  // By the names of the kernels' macros, and in the order of the reference kernel's arguments.
  std::vector<std::pair<const char*, int64_t>> Dimensions() const;

  // Such as "conv-1x56x56x64-k128-f3-p1-s2". Different convolutions have different names.
  std::string Name() const;

  v1::DataType type;
  bool nchw;
  int64_t batch;
  int64_t in_channels;
  int64_t out_channels;
  int64_t groups;
  Axis y;
  Axis x;
  bool bias;
  bool residual;
  v1::Gemm::Activation activation;
  bool normalized;
};

}  // namespace tuner
