#include "server/operators/product_rules.h"

#include <bit>
#include <cstdint>
#include <utility>

namespace tuner {
namespace {

bool IsPowerOfTwo(double whole) { return std::has_single_bit(static_cast<uint64_t>(whole)); }
bool Divides(double part, double whole) { return Floor(whole / part) * part == whole; }

// Each thread copies the same piece of several lines.
bool CanCopy(const OperandTile<double>& tile, double threads) {
  return IsPowerOfTwo(tile.line_bytes) && tile.line_bytes >= tile.piece_bytes &&
         tile.line_bytes <= threads * tile.piece_bytes;
}

}  // namespace

std::vector<Parameter> ProductParameters(const ProductShape& shape, const Machine& machine) {
  std::vector<Value> methods = {kPlain};
  if (shape.a.k_major && shape.b.k_major && shape.is_aligned() && !shape.packed_b) {
    methods.emplace_back(kVector);
  }
  if (machine.instruction != MatrixInstruction::kNone) methods.emplace_back(kMatrix);
  if (machine.warpgroups) methods.emplace_back(kWarpgroup);
  std::vector<Value> splits = {1, 2, 3, 4, 5, 6, 8, 12, 16, 32, 64, 128};
  // Nine suits a filter of 3 x 3.
  if (shape.packed_b) splits = {1, 2, 3, 4, 6, 8, 9, 12, 16, 32};
  std::vector<Value> sums = {kSumByLaunch};
  if (machine.backend != v1::BACKEND_OPENCL) sums.emplace_back(kSumByLastBlock);
  if (machine.clusters) sums.emplace_back(kSumByCluster);
  const auto only_if = [](bool possible, std::vector<Value> values) {
    if (!possible) values.resize(1);
    return values;
  };
  return {{"METHOD", std::move(methods)},
          {"THREAD_M", {1, 2, 3, 4, 5, 6, 7, 8, 16}},
          {"THREAD_N", {4, 8, 12, 16, 24, 32, 48, 56, 64}},
          {"THREAD_K", {4, 8, 16, 32, 64, 128}},
          {"LANES_M", {1, 2, 4, 8, 16, 32, 64}},
          {"LANES_N", {1, 2, 4, 8, 16, 32}},
          {"SLICES", {1, 2, 4, 8, 16, 32, 64, 128, 256}},
          {"STAGES", only_if(machine.async_copy, {2, 3, 4, 5, 6})},
          {"SWIZZLE", {0, 1}},
          {"GROUP_M", only_if(!shape.packed_b, {1, 8, 16})},
          {"ALIGN", only_if(!shape.packed_b && !shape.is_aligned(), {0, 1})},
          {"COALESCE", only_if(machine.instruction != MatrixInstruction::kNone, {0, 1})},
          {"STREAM", {0, 1, 2}},
          {"SPLITS", std::move(splits)},
          {"SUM", std::move(sums)}};
}

bool ProductRules::AllowsThreads(const Choice<double>& c) const {
  const double lanes = c.lanes_m * c.lanes_n;
  const double threads = lanes * c.slices;
  if (threads < 64 || threads > machine.max_threads) return false;
  if (c.method == kPlain) return lanes >= 16;
  // With more rows, reading A again for every few columns costs more than shared memory does.
  if (c.method == kVector) return c.lanes_m == 1 && c.slices >= 8 && (!prunes || shape.m <= 4);
  if (c.method == kWarpgroup) return c.lanes_m >= 32 && c.lanes_n == 4;
  return c.lanes_m >= machine.wave_m && c.lanes_n * machine.wave_m >= machine.wave_size;
}

bool ProductRules::AllowsSums(const Choice<double>& c) const {
  if (c.thread_m * c.thread_n > 128) return false;
  if (prunes) {
    // Past the smallest that a method has, a tile is of no use if half of it would do.
    const double least_m = c.method >= kMatrix ? 16 : shape.a.k_major ? 2 : 8;
    if (c.thread_m * c.lanes_m > Max(2 * shape.m - 1, least_m)) return false;
    if (c.thread_n * c.lanes_n > Max(2 * shape.n - 1, 64)) return false;
    if (c.method == kVector && c.thread_m > shape.m) return false;
  }
  if (c.method == kPlain) {
    return c.thread_m <= 8 && (shape.a.k_major || Divides(4, c.thread_m)) && c.thread_n <= 16;
  }
  if (c.method == kVector) return c.thread_n <= 8;
  if (c.method == kWarpgroup) return Divides(2, c.thread_m) && Divides(8, c.thread_n);
  // Whole fragments of 16 x 16.
  return Divides(16, c.thread_m * machine.wave_m) && c.thread_n <= 32 &&
         Divides(16, c.thread_n * machine.wave_size / machine.wave_m);
}

bool ProductRules::AllowsTile(const Tiling<double>& t) const {
  // AMD counts a grid's threads in 32 bits.
  if (t.tiles > machine.max_tiles || t.tiles * t.threads > UINT32_MAX) return false;
  if (prunes && t.group_m > 1 &&
      (t.tiles_m < t.group_m || t.tiles_m * t.tiles_n < 2 * machine.units)) {
    return false;
  }
  if (t.coalesce == 1) {
    if (t.method < kMatrix || t.slices > 1 || !Divides(t.tile_n / 4, t.threads)) return false;
    // It pays only where storing is a good part of the work.
    if (prunes && (t.tile_n < 64 || shape.k > 2048 || 2 * t.tiles < machine.units)) return false;
  }
  // Loads are unrolled, and hold registers.
  if (t.method == kVector) {
    const double loads = t.thread_k * shape.input_bytes() / 16;
    return t.swizzle == 0 && loads >= 1 && loads * t.thread_n <= 16 && loads * t.thread_m <= 16;
  }
  if (!CanCopy(t.a, t.threads) || !CanCopy(t.b, t.threads)) return false;
  if (t.a.copies + t.b.copies > (Min(t.a.piece_bytes, t.b.piece_bytes) == 16 ? 24 : 48)) {
    return false;
  }
  if (shape.gathered_a && (t.a.copies > 16 || t.swizzle != (t.method == kPlain ? 0 : 1))) {
    return false;
  }
  if (t.method == kPlain) {
    return t.thread_k <= 32 && (t.swizzle == 0 || shape.a.k_major || shape.b.k_major);
  }
  if (t.method == kMatrix) return t.thread_k >= 16;
  return t.thread_k >= 16 && t.async_copy == 1 && t.swizzle == 1 &&
         Min(t.a.line_bytes, t.b.line_bytes) >= 128;
}

bool ProductRules::AllowsSharing(const Tiling<double>& t) const {
  if (prunes && t.coalesce == 1 && t.stream + t.splits > 1) return false;
  if (t.stream == 0) {
    const bool every_split_works = (t.splits - 1) * t.rounds * t.tile_k < shape.k;
    return t.splits == 1 || (every_split_works && (!prunes || t.blocks <= 8 * machine.units));
  }
  if (t.splits > 1 || t.method == kVector || shape.open_m) return false;
  const StreamPlan plan(machine, t);
  if (plan.tiles == 0 || plan.rounds >= t.rounds || plan.tiles * t.rounds > INT32_MAX) return false;
  // It pays where the last set of tiles leaves many units idle, and each stretch is long.
  return !prunes || (t.mean_rounds < 0.97 * t.rounds && plan.rounds * t.tile_k >= 128 &&
                     8 * plan.rounds >= t.rounds && t.tile_m * t.tile_n >= 2048);
}

bool ProductRules::AllowsPipeline(const Tiling<double>& t) const {
  // With one stage more than there are rounds, all copies start at once.
  if (t.stages > 2 && (t.stages > t.rounds + 1 || t.async_copy == 0 || t.method == kVector)) {
    return false;
  }
  if (t.shared_vectors * 16 > machine.max_shared_bytes) return false;
  if (t.sum == kSumByLaunch) return true;
  if (t.stream > 0) return t.sum == kSumByLastBlock;
  if (t.splits == 1) return false;
  // The last block's loads are all unrolled.
  if (t.sum == kSumByLastBlock) return t.owned * t.splits <= 64;
  // Eight is the most that every device allows, and other sizes leave units idle.
  return t.splits <= 8 && IsPowerOfTwo(t.splits) && Divides(t.splits, t.vectors);
}

}  // namespace tuner
