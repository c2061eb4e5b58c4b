// What the programs of the two convolution kernels share.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "server/operators/convolution_sizes.h"
#include "tuner/v1/program.pb.h"

namespace tuner {

// How server/kernels/pack.h lays the weights out.
struct Packing {
  int64_t groups;
  int64_t padded_channels;
  int64_t tiles;
  int64_t rounds;
  int64_t tile_n;
  int64_t tile_k;
};

// Adds the workspace "packed", and the set-up step that fills it.
void AddPacking(v1::Program& program, const ConvolutionSizes& sizes, const Packing& packing);

// A module of `file` with what window.h and epilogue.h ask for, but for the types and INDEX. The
// kernel reads an input of `in_channels` channels, in NCHW or NHWC.
v1::Module ConvolutionModule(std::string_view file, const ConvolutionSizes& sizes,
                             int64_t in_channels, bool input_nchw);

// The buffers of the epilogue's parameters.
std::vector<const char*> OutputBuffers(const ConvolutionSizes& sizes);

}  // namespace tuner
