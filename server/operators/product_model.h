#pragma once

#include "server/operators/product_tiling.h"

namespace tuner {

// An analytical estimate of a configuration's time, and the steps to it. It only has to rank.
//
// Five things can bound a kernel: issuing instructions, the shared memory, the cache, the memory,
// and the latency of a round. Each is counted in cycles of the busiest unit. The costs in cycles
// were measured on an NVIDIA H200; other devices differ only by their Machine.
template <typename Number>
class Estimate {
 public:
  Estimate(const ProductShape& shape, const Machine& machine, const Tiling<Number>& t)
      : shape_(shape), machine_(machine), t_(t) {
    registers = Registers();
    // Large clusters cannot use the units left over in a group.
    blocks_per_unit =
        If(t.stream == 0,
           Ceil(t.blocks / machine.units * (1 + 0.1 * (t.sum == kSumByCluster) * (t.splits > 2))),
           t.stream * Ceil(t.tiles / t.Slots(machine)));
    resident = Max(
        1,
        Floor(Min(machine.shared_bytes_per_unit / (t.shared_vectors * 16 + 1024),
                  Min(machine.registers_per_unit / Min(registers, 255), machine.threads_per_unit) /
                      t.threads)));
    const Number round = RoundCycles();
    // The five overlap, though not perfectly.
    cycles = kLaunch + Aligning() + Summing() +
             Sqrt(Square(Issuing(round)) + Square(Reading()) + Square(Loading()) +
                  Square(Streaming()) + Square(Waiting(round)));
  }

  // For a tiling without STREAM or SPLITS: no more than the cycles with any of those, STAGES or
  // SUM.
  Number Bound() const {
    const Number blocks = t_.tiles / machine_.units;
    const Number issuing = blocks * Waves() / kSimdsPerUnit * t_.rounds * RoundCycles();
    return kLaunch + Aligning() +
           Sqrt(Square(issuing) + Square(Streaming()) + Square(kFilling) +
                Square(blocks / blocks_per_unit) * (Square(Reading()) + Square(Loading())));
  }

  Number registers = 0;
  Number blocks_per_unit = 0;
  // Blocks that fit on a unit at once.
  Number resident = 0;
  Number cycles = 0;

 private:
  static constexpr double kSimdsPerUnit = 4;
  static constexpr double kLaunch = 2140;
  static constexpr double kFilling = 1630;

  Number ByMethod(const Number& plain, const Number& vector, const Number& matrix,
                  const Number& warpgroup) const {
    const Number wide = machine_.warpgroups ? If(t_.method == kMatrix, matrix, warpgroup) : matrix;
    return If(t_.method == kPlain, plain, If(t_.method == kVector, vector, wide));
  }

  Number Sums() const { return t_.thread_m * t_.thread_n; }
  Number Waves() const { return Ceil(t_.threads / machine_.wave_size); }
  // A wave of 64 passes through a SIMD of 16 lanes.
  double Slot() const { return machine_.wave_size == 64 ? 4 : 1; }

  Number Registers() const {
    const Number copies = t_.a.copies + t_.b.copies;
    const Number held = (t_.async_copy == 0) * (t_.a.copies * Max(1, t_.a.piece_bytes / 4) +
                                                t_.b.copies * Max(1, t_.b.piece_bytes / 4));
    const Number plain = (shape_.gathered_a ? 1.5 : 1.7) * Sums();
    const Number windows = (shape_.gathered_a ? 3 : 0) * t_.a.copies;
    return 40 + windows +
           ByMethod(plain + held, Sums() + t_.thread_k * t_.thread_n * shape_.input_bytes() / 4,
                    1.1 * Sums() + copies + held, Sums() + copies);
  }

  // What one wave's `wgmma`s read for each term. The four waves of a group share their B, and A is
  // read again for each instruction across the tile, which is 256, 128, 64 or 32 columns wide.
  Number WarpgroupElements() const {
    const auto fits = [&](double columns) {
      return Floor(t_.tile_n / columns) == t_.tile_n / columns;
    };
    const Number span = If(fits(256), 256, If(fits(128), 128, If(fits(64), 64, 32)));
    return t_.thread_m * t_.tile_n * (8 / span + 0.125);
  }

  // For which one wave keeps its SIMD busy in a round.
  Number RoundCycles() const {
    const Number products = Sums() * t_.thread_k;
    const Number operands = (t_.thread_m + t_.thread_n) * t_.thread_k;
    const double widening = shape_.input_bytes() == 2 ? 1 : 0;
    const Number copying =
        Slot() * (29 + (shape_.gathered_a ? 19 : 4) * t_.a.copies + 4 * t_.b.copies);
    constexpr double kWarpgroupRate = 512;
    return ByMethod(Slot() * (1.28 * products + (0.34 + widening) * operands) + copying,
                    Slot() * (products + (0.22 + widening) * operands),
                    machine_.wave_size / machine_.matrix_rate * products + copying,
                    Max(Max(machine_.wave_size / kWarpgroupRate * products, copying),
                        0.047 * t_.thread_k * WarpgroupElements()));
  }

  Number Issuing(const Number& round) const {
    return Ceil(blocks_per_unit * Waves() / kSimdsPerUnit) *
           (t_.mean_rounds * round + 5.1 * Slot() * Sums());
  }

  // From shared memory, or the first-level cache, at 128 bytes a cycle.
  Number Reading() const {
    const Number separate = machine_.wave_size * (t_.thread_m + t_.thread_n);
    const Number rows = machine_.wave_m * t_.thread_m;
    // The elements that a wave reads for each term.
    const Number elements =
        ByMethod(0.42 * separate, separate,
                 rows + machine_.wave_size / machine_.wave_m * t_.thread_n, WarpgroupElements());
    return shape_.input_bytes() / 128 * blocks_per_unit * t_.mean_rounds * Waves() * t_.thread_k *
           elements;
  }

  // From the last-level cache. Narrow pieces are slower, and so are lines with gaps between them.
  Number Loading() const {
    const Number rows = Min(t_.tile_m, shape_.m) * (1 + (16 > t_.a.piece_bytes)) +
                        Min(t_.tile_n, shape_.n) * (1 + (16 > t_.b.piece_bytes));
    const Number gaps = shape_.gathered_a ? 0 : If(t_.method == kVector, 0, t_.swizzle == 0);
    return shape_.input_bytes() / 85 * blocks_per_unit * t_.mean_rounds * t_.tile_k * rows *
           (1 + 0.9 * gaps);
  }

  // From memory. What the cache cannot hold is read again by each set of blocks that run together.
  Number Streaming() const {
    if (shape_.gathered_a) return 0;
    const double cycles_per_row =
        shape_.batch * shape_.k * shape_.input_bytes() / machine_.units / machine_.memory_bytes;
    const bool fits =
        std::min(shape_.m, shape_.n) * shape_.k * shape_.input_bytes() < machine_.cache_bytes / 4;
    if (fits) return cycles_per_row * (shape_.m + shape_.n);
    const Number down = Min(t_.tiles_m, Max(t_.group_m, machine_.units / t_.tiles_n));
    const Number across = Min(t_.tiles_n, Max(1, machine_.units / down));
    return cycles_per_row * (shape_.m * t_.tiles_n / across + shape_.n * t_.tiles_m / down);
  }

  // Each set of resident blocks fills its pipeline, and then goes from barrier to barrier.
  Number Waiting(const Number& round) const {
    const Number bytes =
        shape_.input_bytes() * t_.tile_k * (Min(t_.tile_m, shape_.m) + Min(t_.tile_n, shape_.n));
    // A tile has as many rounds to arrive as there are stages before it.
    const Number latency = (140 + If(t_.method == kVector, 0, bytes / 50)) / (t_.stages + -1);
    return Ceil(blocks_per_unit / resident) *
           (kFilling + t_.mean_rounds * Sqrt(Square(0.55 * round + 214) + Square(latency)));
  }

  // Adding up the slices and the splits, and storing the tile. COALESCE loses as often as it wins,
  // so it is left for search to find.
  Number Summing() const {
    const Number by_cluster = t_.sum == kSumByCluster;
    const Number each = 0.29 * (t_.slices > 1) * t_.partial_sums +
                        (0.39 + 0.02 * t_.coalesce) / t_.splits +
                        (t_.splits > 1) * If(by_cluster, 1.09, 1.43);
    // Most blocks that stream fill their pipeline twice, and leave two parts.
    const Number streaming =
        If(t_.stream == 0, 0, 6 * t_.stream * t_.vectors + If(t_.sum == kSumByLaunch, 4340, 3140));
    return blocks_per_unit * t_.vectors * each + streaming + 150 * t_.coalesce +
           (t_.splits > 1) * If(by_cluster, 290, If(t_.sum == kSumByLaunch, 2710, 1510));
  }

  // One more launch, which reads and writes what is not aligned.
  Number Aligning() const {
    const double rows =
        (shape_.a.piece_bytes < 16 ? shape_.m : 0) + (shape_.b.piece_bytes < 16 ? shape_.n : 0);
    const double bytes = shape_.batch * rows * shape_.k * shape_.input_bytes();
    return t_.align * (3500 + 2 * bytes / machine_.units / machine_.memory_bytes);
  }

  const ProductShape& shape_;
  const Machine& machine_;
  const Tiling<Number>& t_;
};

}  // namespace tuner
