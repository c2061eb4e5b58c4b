#pragma once

#include "server/operators/product_machine.h"
#include "server/operators/symbolic.h"

namespace tuner {

// Products of an m x k matrix A and a k x n matrix B, as GEMM and convolution both are.
struct ProductShape {
  struct Operand {
    // Whether neighbours in memory are neighbours in the sum.
    bool k_major;
    // The most bytes that one aligned load can take, up to 16.
    double piece_bytes;
  };

  double input_bytes() const { return type == v1::DATA_TYPE_F32 ? 4 : 2; }
  bool is_aligned() const { return a.piece_bytes == 16 && b.piece_bytes == 16; }

  double m;
  double n;
  double k;
  double batch = 1;
  v1::DataType type = v1::DATA_TYPE_F32;
  Operand a;
  Operand b;
  // A's elements are gathered from an image.
  bool gathered_a = false;
  // B is packed to suit the tile.
  bool packed_b = false;
  // No step writes B.
  bool constant_b = false;
  // The kernel takes M as an argument, and `m` is only where it is tuned.
  bool open_m = false;
};

// The values of the parameter SUM, as in server/kernels/gemm_tile.h.
inline constexpr int kSumByLaunch = 0;
inline constexpr int kSumByLastBlock = 1;
inline constexpr int kSumByCluster = 2;

// The values of the parameter METHOD, as in server/kernels/gemm_tile.h.
inline constexpr int kPlain = 0;
inline constexpr int kVector = 1;
inline constexpr int kMatrix = 2;
inline constexpr int kWarpgroup = 3;

// A configuration of server/kernels/gemm_core.h.
template <typename Number>
struct Choice {
  // Calls `visit` with each parameter's name and member.
  static void ForEach(const auto& visit) {
    visit("METHOD", &Choice::method);
    visit("THREAD_M", &Choice::thread_m);
    visit("THREAD_N", &Choice::thread_n);
    visit("THREAD_K", &Choice::thread_k);
    visit("LANES_M", &Choice::lanes_m);
    visit("LANES_N", &Choice::lanes_n);
    visit("SLICES", &Choice::slices);
    visit("STAGES", &Choice::stages);
    visit("SWIZZLE", &Choice::swizzle);
    visit("GROUP_M", &Choice::group_m);
    visit("ALIGN", &Choice::align);
    visit("COALESCE", &Choice::coalesce);
    visit("STREAM", &Choice::stream);
    visit("SPLITS", &Choice::splits);
    visit("SUM", &Choice::sum);
  }

  // A parameter that a space lacks keeps its value here.
  Number method = kPlain;
  Number thread_m = 1, thread_n = 4, thread_k = 4, lanes_m = 1, lanes_n = 1, slices = 1;
  Number stages = 2, swizzle = 0, group_m = 1, align = 0, coalesce = 0;
  Number stream = 0, splits = 1, sum = kSumByLaunch;
};

// One operand's tile, as in server/kernels/operand.h.
template <typename Number>
struct OperandTile {
  OperandTile(const ProductShape& shape, const ProductShape::Operand& operand,
              const Choice<Number>& c, const Number& rows, const Number& bundle)
      : lines(operand.k_major ? rows : c.thread_k * c.slices),
        line_bytes((operand.k_major ? c.thread_k * c.slices : rows) * shape.input_bytes()),
        piece_bytes(operand.piece_bytes == 16 ? 16 : If(c.align == 1, 16, operand.piece_bytes)),
        copies(Ceil(lines * line_bytes / piece_bytes / (c.lanes_m * c.lanes_n * c.slices))) {
    const Number skewed = operand.k_major ? Number(1) : Number(c.method > kPlain);
    vectors =
        Ceil((lines * line_bytes / 16 + skewed * (c.swizzle == 0) * Ceil(lines / bundle)) / 8) * 8;
  }

  Number lines, line_bytes, piece_bytes, copies;
  // Of 16 bytes, in shared memory.
  Number vectors = 0;
};

// What follows from a configuration. The kernel's macros of the same names must agree.
template <typename Number>
struct Tiling : Choice<Number> {
  Tiling(const ProductShape& shape, const Machine& machine, const Choice<Number>& c)
      : Choice<Number>(c),
        threads(c.lanes_m * c.lanes_n * c.slices),
        tile_m(c.thread_m * c.lanes_m),
        tile_n(c.thread_n * c.lanes_n),
        tile_k(c.thread_k * c.slices),
        tiles_m(Ceil(shape.m / tile_m)),
        tiles_n(Ceil(shape.n / tile_n)),
        tiles(shape.batch * tiles_m * tiles_n),
        blocks(tiles * c.splits),
        rounds(Ceil(shape.k / (tile_k * c.splits))),
        mean_rounds(If(c.stream == 0, rounds,
                       rounds * tiles / Slots(machine) / Ceil(tiles / Slots(machine)))),
        padded_k(rounds * tile_k * c.splits),
        vectors(tile_m * tile_n / 4),
        owned(Ceil(vectors / threads)),
        a(shape, shape.a, c, tile_m, 1),
        b(shape, shape.b, c, tile_n, shape.b.k_major ? If(c.method == kPlain, 4, 1) : 1),
        async_copy(machine.async_copy * (Min(a.piece_bytes, b.piece_bytes) > 2)),
        partial_sums(machine.backend == v1::BACKEND_OPENCL
                         ? c.slices
                         : If(c.method == kVector, Ceil(c.slices / 32), c.slices)),
        inbox_vectors((c.sum == kSumByLastBlock) + (c.sum == kSumByCluster) * vectors),
        shared_vectors(
            Max(If(c.method == kVector, 0, Min(c.stages, rounds) * (a.vectors + b.vectors)),
                (c.slices > 1) * partial_sums * vectors + c.coalesce * (vectors + 4 * tile_m)) +
            inbox_vectors) {}

  // The blocks that STREAM keeps busy at once.
  Number Slots(const Machine& machine) const { return Max(this->stream, 1) * machine.units; }

  Number threads, tile_m, tile_n, tile_k, tiles_m, tiles_n, tiles, blocks, rounds;
  // Of a block, which STREAM makes fewer.
  Number mean_rounds;
  Number padded_k, vectors, owned;
  OperandTile<Number> a, b;
  Number async_copy, partial_sums, inbox_vectors, shared_vectors;
};

// How STREAM deals the work out, as in server/kernels/stretch.h.
struct StreamPlan {
  StreamPlan(const Machine& machine, const Tiling<double>& t)
      : whole_tiles(Floor(t.tiles / t.Slots(machine)) * t.Slots(machine)),
        tiles(t.tiles - whole_tiles),
        rounds(Max(1, Ceil(tiles * t.rounds / t.Slots(machine)))),
        blocks(Ceil(tiles * t.rounds / rounds)) {}

  double whole_tiles;
  // The tiles that are shared, the rounds of each block that shares them, and those blocks.
  double tiles, rounds, blocks;
};

}  // namespace tuner
