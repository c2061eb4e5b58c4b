#include "server/operators/convolution_sizes.h"

#include <algorithm>

#include "server/operators/size_limits.h"

namespace tuner {
namespace {

void CheckAxis(std::string_view name, const Axis& axis) {
  CheckSize(fmt::format("input's {}", name), axis.in);
  CheckSize(fmt::format("filter's {}", name), axis.filter);
  CheckSize(fmt::format("padding in {}", name), axis.pad, 0);
  CheckSize(fmt::format("stride in {}", name), axis.stride);
  CheckSize(fmt::format("dilation in {}", name), axis.dilation);
  CheckSize(fmt::format("padded {}", name), axis.padded());
  if (axis.window() > axis.padded()) {
    throw InputError("the filter spans {} in {}, more than the padded input's {}", axis.window(),
                     name, axis.padded());
  }
}

// Nothing if both values are the usual one.
std::string NamePart(char letter, int64_t y, int64_t x, int64_t usual) {
  if (y != x) return fmt::format("-{}{}x{}", letter, y, x);
  return y == usual ? "" : fmt::format("-{}{}", letter, y);
}

}  // namespace

bool Axis::ReachesInput() const {
  for (int64_t tap = 0; tap < filter; ++tap) {
    const int64_t start = tap * dilation - pad;
    const int64_t first = std::max<int64_t>(0, (stride - 1 - start) / stride);
    if (first < out() && start + first * stride < in) return true;
  }
  return false;
}

ConvolutionSizes::ConvolutionSizes(const v1::Convolution& c)
    : batch(c.batch()),
      in_channels(c.in_channels()),
      out_channels(c.out_channels()),
      y{c.height(), c.filter_height(), c.pad_height(), c.stride_height(), c.dilation_height()},
      x{c.width(), c.filter_width(), c.pad_width(), c.stride_width(), c.dilation_width()} {
  if (c.type() != v1::DATA_TYPE_F32) throw InputError("only fp32 convolutions can be tuned");
  CheckSize("batch", batch);
  CheckSize("number of input channels", in_channels);
  CheckSize("number of output channels", out_channels);
  CheckAxis("height", y);
  CheckAxis("width", x);
  CheckProduct("the elements of one filter", {y.filter, x.filter, in_channels}, kSizeBits);
  CheckProduct("the output's pixels", {batch, y.out(), x.out()}, kRowBits);
  CheckProduct("the input's elements", {batch, y.in, x.in, in_channels}, kTensorBits);
  CheckProduct("the weights' elements", {out_channels, terms()}, kTensorBits);
  CheckProduct("the output's elements", {pixels(), out_channels}, kTensorBits);
}

std::string ConvolutionSizes::Name() const {
  return fmt::format("conv-{}x{}x{}x{}-k{}", batch, y.in, x.in, in_channels, out_channels) +
         NamePart('f', y.filter, x.filter, 1) + NamePart('p', y.pad, x.pad, 0) +
         NamePart('s', y.stride, x.stride, 1) + NamePart('d', y.dilation, x.dilation, 1);
}

}  // namespace tuner
