#pragma once

#include "server/tasks/convolution_symbolic.h"

namespace tuner {

// A product of an m x k matrix A and a k x n matrix B.
struct GemmShape {
  double m;
  double n;
  double k;
  // How many of A's elements one load can take: 4 or 1.
  double a_width;
  // Whether each load of A needs a bounds check.
  bool a_padded;
};

// The values of the parameter SUM, as in server/kernels/split_sum.h.
inline constexpr int kSumByLaunch = 0;
inline constexpr int kSumByLastBlock = 1;
inline constexpr int kSumByCluster = 2;

// A configuration of server/kernels/gemm_core.h, in the order of the space's parameters.
template <typename Number>
struct Choice {
  static Choice From(const auto& at) {
    return {at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7), at(8)};
  }

  Number thread_m, thread_n, thread_k, lanes_m, lanes_n, slices, stages, splits, sum;
};

// What follows from a configuration. The kernel's macros of the same names must agree.
template <typename Number>
struct Tiling : Choice<Number> {
  Tiling(const GemmShape& shape, const Choice<Number>& c)
      : Choice<Number>(c),
        threads(c.lanes_m * c.lanes_n * c.slices),
        tile_m(c.thread_m * c.lanes_m),
        tile_n(c.thread_n * c.lanes_n),
        tile_k(c.thread_k * c.slices),
        tiles_n(Ceil(shape.n / tile_n)),
        tiles(Ceil(shape.m / tile_m) * tiles_n),
        blocks(tiles * c.splits),
        rounds(Ceil(shape.k / (tile_k * c.splits))),
        padded_k(rounds * tile_k * c.splits),
        vectors(tile_m * tile_n / 4),
        owned(Ceil(vectors / threads)),
        a_copies(Ceil(tile_m * tile_k / shape.a_width / threads)),
        b_copies(Ceil(tile_k * tile_n / 4 / threads)),
        stage_vectors(Ceil(tile_m * (tile_k / 4 + 1) / 8) * 8 + tile_k * tile_n / 4),
        inbox_vectors((c.sum == kSumByLastBlock) + (c.sum == kSumByCluster) * vectors),
        shared_vectors(
            Max(Min(c.stages, rounds) * stage_vectors, (c.slices > 1) * c.slices * vectors) +
            inbox_vectors) {}

  Number threads, tile_m, tile_n, tile_k, tiles_n, tiles, blocks, rounds, padded_k;
  Number vectors, owned, a_copies, b_copies, stage_vectors, inbox_vectors, shared_vectors;
};

}  // namespace tuner
