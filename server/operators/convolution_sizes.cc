#include "server/operators/convolution_sizes.h"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>

#include "common/data/names.h"
#include "server/operators/size_limits.h"

namespace tuner {
namespace {

void CheckAxis(std::string_view name, const Axis& axis) {
  CheckSize(fmt::format("input's {}", name), axis.in);
  CheckSize(fmt::format("filter's {}", name), axis.filter);
  CheckSize(fmt::format("padding in {}", name), axis.pad, 0);
  CheckSize(fmt::format("padding in {}", name), axis.pad_end, 0);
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
    : type(c.type()),
      nchw(c.layout() == v1::Convolution::LAYOUT_NCHW),
      batch(c.batch()),
      in_channels(c.in_channels()),
      out_channels(c.out_channels()),
      groups(c.groups() == 0 ? 1 : c.groups()),
      y{c.height(),        c.filter_height(),
        c.pad_height(),    c.has_pad_bottom() ? c.pad_bottom() : c.pad_height(),
        c.stride_height(), c.dilation_height()},
      x{c.width(),        c.filter_width(),
        c.pad_width(),    c.has_pad_right() ? c.pad_right() : c.pad_width(),
        c.stride_width(), c.dilation_width()},
      bias(c.bias()),
      residual(c.residual()),
      activation(c.activation()),
      normalized(c.normalized()) {
  if (type != v1::DATA_TYPE_F32 && type != v1::DATA_TYPE_F16 && type != v1::DATA_TYPE_BF16) {
    throw InputError("a convolution's type must be f32, f16 or bf16");
  }
  if (!v1::Convolution::Layout_IsValid(c.layout()) || !v1::Gemm::Activation_IsValid(activation)) {
    throw InputError("this server does not know that layout or activation");
  }
  CheckSize("batch", batch);
  CheckSize("number of input channels", in_channels);
  CheckSize("number of output channels", out_channels);
  CheckSize("number of groups", groups);
  if (in_channels % groups != 0 || out_channels % groups != 0) {
    throw InputError("{} groups do not divide {} input and {} output channels", groups, in_channels,
                     out_channels);
  }
  CheckAxis("height", y);
  CheckAxis("width", x);
  CheckProduct("the elements of one filter", {y.filter, x.filter, group_channels()}, kSizeBits);
  CheckProduct("the output's pixels", {batch, y.out(), x.out()}, kRowBits);
  CheckProduct("the input's elements", {batch, y.in, x.in, in_channels}, kTensorBits);
  CheckProduct("the weights' elements", {out_channels, terms()}, kTensorBits);
  CheckProduct("the output's elements", {pixels(), out_channels}, kTensorBits);
}

bool ConvolutionSizes::is_pointwise() const {
  return taps() == 1 && y.stride * x.stride == 1 && y.padded() == y.in && x.padded() == x.in;
}

std::vector<std::pair<const char*, int64_t>> ConvolutionSizes::Dimensions() const {
  return {{"BATCH", batch},
          {"IN_H", y.in},
          {"IN_W", x.in},
          {"OUT_C", out_channels},
          {"OUT_H", y.out()},
          {"OUT_W", x.out()},
          {"FILTER_H", y.filter},
          {"FILTER_W", x.filter},
          {"PAD_H", y.pad},
          {"PAD_W", x.pad},
          {"STRIDE_H", y.stride},
          {"STRIDE_W", x.stride},
          {"DILATION_H", y.dilation},
          {"DILATION_W", x.dilation}};
}

std::string ConvolutionSizes::Name() const {
  std::string name = "conv";
  if (type != v1::DATA_TYPE_F32) name += "-" + tuner::Name(type);
  if (nchw) name += "-nchw";
  name += fmt::format("-{}x{}x{}x{}-k{}", batch, y.in, x.in, in_channels, out_channels) +
          NamePart('f', y.filter, x.filter, 1) + NamePart('p', y.pad, x.pad, 0);
  if (y.pad_end != y.pad || x.pad_end != x.pad) name += NamePart('e', y.pad_end, x.pad_end, -1);
  name += NamePart('s', y.stride, x.stride, 1) + NamePart('d', y.dilation, x.dilation, 1) +
          NamePart('g', groups, groups, 1);
  if (bias) name += "-bias";
  if (residual) name += "-residual";
  if (activation != v1::Gemm::ACTIVATION_NONE) {
    name += "-" +
            boost::to_lower_copy(v1::Gemm::Activation_Name(activation).substr(sizeof "ACTIVATION"));
  }
  return normalized ? name + "-normalized" : name;
}

}  // namespace tuner
