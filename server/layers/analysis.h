#pragma once

#include <bitset>
#include <cstdint>
#include <vector>

#include "server/layers/operations.h"
#include "tuner/v1/layer.pb.h"

namespace tuner::layers {

inline constexpr int kMaxAxes = 8;
using Axes = std::bitset<kMaxAxes>;
using View = v1::Layer::View;

enum class Sort : uint8_t { kMap, kRows, kPool, kAttention };

// A valid layer, and what follows from it.
struct Analysis {
  struct Node {
    Kind kind = Kind::kTruth;
    // Those along which its value may change.
    Axes varies;
    // It needs a row's, a pool's or an attention's value, or is one.
    bool late = false;
    // An output needs it at the points of the index space, or at those of windows or keys.
    bool outer = false;
    bool inner = false;
  };

  // Throws an InputError for a layer that breaks a rule of layer.proto.
  explicit Analysis(v1::Layer given);

  v1::Layer layer;
  Sort sort = Sort::kMap;
  Axes row_axes;
  int64_t points = 1;
  int64_t row_length = 1;
  // The points of a window.
  int64_t taps = 1;
  std::vector<Node> nodes;
  // The elements of each buffer.
  std::vector<int64_t> input_counts;
  std::vector<int64_t> output_counts;
};

// The same layer with softmaxes and normalizations written out in the totals of rows.
Analysis InPrimitives(const Analysis& analysis);

}  // namespace tuner::layers
