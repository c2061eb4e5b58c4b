#pragma once

#include "server/tasks/convolution_tiling.h"

namespace tuner {

// What the kernel and its cost model need to know of a device, with nothing left unknown.
struct Machine {
  double units;
  double wave_size;
  double threads_per_unit;
  double shared_bytes_per_unit;
  bool async_copy;
};

// An analytical estimate of a configuration's time, and the steps to it. It only has to rank. Its
// constants were fitted on an NVIDIA H200; other devices differ in it only by their Machine.
template <typename Number>
struct Estimate {
  Estimate(const GemmShape& shape, const Machine& machine, const Tiling<Number>& t)
      : registers(Registers(shape, machine, t)),
        // The busiest unit sets the time. Large clusters cannot use the units left over in a group.
        blocks_per_unit(
            Ceil(t.blocks / machine.units * (1 + 0.1 * (t.sum == kSumByCluster) * (t.splits > 2)))),
        resident(Max(1, Floor(Min(machine.shared_bytes_per_unit / (t.shared_vectors * 16 + 1024),
                                  Min(kRegistersPerUnit / registers, machine.threads_per_unit) /
                                      t.threads)))),
        instructions(1.285 * t.thread_m * t.thread_n * t.thread_k +
                     0.46 * (t.thread_m + t.thread_n) * t.thread_k +
                     (shape.a_padded ? 15 : 7) * t.a_copies + 41),
        cycles(Cycles(machine, t)) {}

  Number registers;
  Number blocks_per_unit;
  // Blocks that fit on a unit at once.
  Number resident;
  // Issue slots of one wave in one round.
  Number instructions;
  Number cycles;

 private:
  static constexpr double kRegistersPerUnit = 65536;
  static constexpr double kSimdsPerUnit = 4;

  static Number Registers(const GemmShape& shape, const Machine& machine, const Tiling<Number>& t) {
    const Number common = 40 + 1.5 * t.thread_m * t.thread_n + 3 * t.a_copies;
    return machine.async_copy ? common : common + shape.a_width * t.a_copies + 4 * t.b_copies;
  }

  Number Cycles(const Machine& machine, const Tiling<Number>& t) const {
    // A wave of 64 passes through a SIMD of 16 lanes.
    const double slot = machine.wave_size == 64 ? 4 : 1;
    const Number waves_per_simd =
        Ceil(blocks_per_unit * Ceil(t.threads / machine.wave_size) / kSimdsPerUnit);
    const Number issuing =
        slot * waves_per_simd * (t.rounds * instructions + 18.5 * t.thread_m * t.thread_n);
    const Number waiting =
        Ceil(blocks_per_unit / resident) * t.rounds * (0.716 * slot * instructions + 210);
    const Number loading = 0.068 * blocks_per_unit * t.rounds * t.tile_k * (t.tile_m + t.tile_n);
    const Number exchanged = blocks_per_unit * t.vectors;
    const Number summing =
        (t.splits > 1) * (t.sum == kSumByLaunch) * (3290 + 0.38 * exchanged) +
        (t.sum == kSumByLastBlock) * (2360 + 0.38 * exchanged + 20 * t.owned * t.splits) +
        (t.sum == kSumByCluster) * (940 + 0.18 * exchanged);
    constexpr double kLaunch = 2940;
    // The three overlap, though not perfectly.
    return kLaunch + Sqrt(Square(issuing) + Square(waiting) + Square(loading)) + summing;
  }
};

}  // namespace tuner
