#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "common/base/arithmetic.h"
#include "server/layers/forms.h"
#include "server/layers/layout.h"
#include "server/layers/modules.h"
#include "server/operators/program_parts.h"

namespace tuner::layers {
namespace {

constexpr double kMaxStaticSharedBytes = 48 << 10;
constexpr double kLoadLatency = 500;

struct Shape {
  explicit Shape(const v1::Layer& layer)
      : heads(layer.sizes(0) * layer.sizes(1)),
        queries(layer.sizes(2)),
        keys(layer.attention().keys()),
        depth(layer.attention().depth()),
        channels(layer.sizes(3)) {}

  // Of the whole batch.
  int64_t heads;
  int64_t queries;
  int64_t keys;
  int64_t depth;
  int64_t channels;
};

struct Choice {
  int64_t TileQ() const {
    return mma ? threads / 32 / share * 16 * items : threads / share * items;
  }
  int64_t Blocks(const Shape& s) const { return s.heads * CeilDiv(s.queries, TileQ()); }

  bool mma;
  int64_t threads;
  // The threads that share a query, or with mma the warps.
  int64_t share;
  int64_t items;
  int64_t tile_k;
};

// What one block costs.
struct Cost {
  double shared_bytes;
  double registers;
  // The cycles that it would take alone, and those for which it keeps a unit busy.
  double latency;
  double busy;
};

Cost PlainCost(const Shape& s, const Choice& c, const Machine& machine) {
  const int64_t depth_quads = CeilDiv(s.depth, 4), channel_quads = CeilDiv(s.channels, 4);
  const double own_keys = static_cast<double>(c.tile_k) / c.share;
  const double own_quads = CeilDiv(channel_quads, c.share);
  const double tiles = CeilDiv(s.keys, c.tile_k);
  const double fetched =
      CeilDiv(c.tile_k * depth_quads, c.threads) + CeilDiv(c.tile_k * channel_quads, c.threads);
  const double reads =
      depth_quads * (c.items + own_keys) + c.tile_k * (own_quads + c.items / 4.0) + fetched;
  const double trades = machine.backend == v1::BACKEND_OPENCL ? c.share : std::log2(c.share);
  const double instructions =
      c.items * (own_keys * (4 * depth_quads + 10) + 4 * own_quads * (c.tile_k + 1) + 2 * trades) +
      reads + 8 * fetched;
  const double quads = (c.TileQ() + c.tile_k) * (depth_quads | 1) + c.tile_k * channel_quads +
                       c.TileQ() * (c.tile_k / 4 | 1);
  return {.shared_bytes = 16 * quads + 4 * c.items * c.threads,
          .registers = 40 + 4 * fetched + c.items * (own_keys + 4 * own_quads + 6),
          .latency = kLoadLatency + tiles * (2 * instructions + 250),
          .busy = tiles * c.threads / 32 * std::max(instructions / 4, 2.5 * reads)};
}

Cost MmaCost(const Shape& s, const Choice& c) {
  const double warps = c.threads / 32.0;
  const double steps = CeilDiv(s.keys, c.tile_k * c.share);
  const double bytes = 2 * c.tile_k * (s.depth + s.channels);
  const double instructions =
      c.items * (c.tile_k * (s.depth + s.channels) / 16.0 + 5 * c.tile_k + s.channels / 2.0 + 30) +
      bytes / 128;
  const double ending = c.items * s.channels * (2 + 4.0 / c.share);
  // Warps with the same keys find them in the first-level cache.
  const double memory = steps * bytes * (c.share / 32.0 + warps / 96);
  return {
      .shared_bytes = warps * 16 * c.items * 4 * (s.channels + 6),
      .registers = 30 + c.items * (s.depth / 4.0 + s.channels / 2.0) + bytes / 128 + c.tile_k / 2.0,
      .latency = steps * (kLoadLatency + 2 * instructions) + 2 * ending + 100,
      .busy = std::max(memory, warps * (steps * instructions + ending) / 4)};
}

std::optional<double> Cycles(const Shape& s, const Choice& c, const Machine& machine) {
  const Cost cost = c.mma ? MmaCost(s, c) : PlainCost(s, c, machine);
  if (cost.shared_bytes > std::min(machine.max_shared_bytes, kMaxStaticSharedBytes) ||
      c.Blocks(s) > machine.max_tiles) {
    return std::nullopt;
  }
  const double blocks_per_unit = std::ceil(c.Blocks(s) / machine.units);
  const double resident =
      std::max(1.0, std::floor(std::min({machine.shared_bytes_per_unit / cost.shared_bytes,
                                         machine.registers_per_unit / cost.registers / c.threads,
                                         machine.threads_per_unit / c.threads})));
  // The count of registers is rough, so it leaves a margin. Forms that spill are a last resort.
  const double spilling = std::max(1.0, cost.registers / (0.75 * machine.max_registers));
  return (std::ceil(blocks_per_unit / resident) * cost.latency + blocks_per_unit * cost.busy) *
         std::pow(spilling, 8);
}

bool AllowsMma(const v1::Layer& layer, const Shape& s, const v1::DeviceProfile& device) {
  const v1::Layer::Attention& attention = layer.attention();
  const Machine machine(device, layer.inputs(attention.q()).type());
  const auto fits = [&](uint32_t input, int64_t length) {
    return length % 32 == 0 && length <= 128 && IsAligned(layer.inputs(input), length, 8);
  };
  return machine.instruction == MatrixInstruction::kMma && fits(attention.q(), s.depth) &&
         fits(attention.k(), s.depth) && fits(attention.v(), s.channels);
}

v1::Program Build(const Analysis& a, const Choice& c) {
  const Layout layout = Layout::Merged(a);
  v1::Program program =
      ProgramOf(a, layout,
                {c.mma ? "layer_attention_mma.h" : "layer_attention.h", "Attend",
                 c.Blocks(Shape(a.layer)), c.threads, std::min<int64_t>(layout.max_width, 4)});
  v1::Module& module = *program.mutable_modules(0);
  Define(module, c.mma ? "SPLITS" : "LANES", c.share);
  Define(module, "ITEMS", c.items);
  Define(module, "TILE_K", c.tile_k);
  return program;
}

}  // namespace

Forms AttentionForms(const Analysis& a, const v1::DeviceProfile& device) {
  const Machine machine(device, v1::DATA_TYPE_F32);
  const Shape shape(a.layer);
  const bool has_mma = AllowsMma(a.layer, shape, device);
  Forms forms{.parameters = {"MMA", "THREADS", "SHARE", "ITEMS", "TILE_K"}};
  const auto consider = [&](const Choice& c) {
    if (const std::optional<double> cycles = Cycles(shape, c, machine)) {
      forms.list.push_back({*cycles, {c.mma ? 1 : 0, c.threads, c.share, c.items, c.tile_k}});
    }
  };
  const auto consider_blocks_of = [&](int64_t threads) {
    for (int64_t share = 1; share <= std::min<int64_t>(threads, 32); share *= 2) {
      for (const int64_t items : {1, 2, 4, 8}) {
        for (const int64_t tile_k : {4, 8, 16, 32, 64}) {
          // The longest of these loops are unrolled, which compilers pay for.
          if (share <= tile_k && items * tile_k / share <= 32) {
            consider({false, threads, share, items, tile_k});
          }
          if (has_mma && share * 32 <= threads && items <= 2 && tile_k >= 16) {
            consider({true, threads, share, items, tile_k});
          }
        }
      }
    }
  };
  std::ranges::for_each(BlockSizes(machine, device.is_cpu()), consider_blocks_of);
  // Deep heads fit a small shared memory only a few queries at a time.
  if (forms.list.empty() && machine.backend == v1::BACKEND_OPENCL) consider_blocks_of(4);
  const std::string tile_q = "(THREADS / SHARE * ITEMS / (2 if MMA else 1))";
  forms.features = {tile_q,
                    fmt::format("{} / {}", shape.heads * shape.queries / machine.units, tile_q),
                    fmt::format("ceil({} / TILE_K / (SHARE if MMA else 1))", shape.keys)};
  forms.build = [a](const std::vector<int64_t>& values) {
    return Build(a, {values[0] == 1, values[1], values[2], values[3], values[4]});
  };
  return forms;
}

}  // namespace tuner::layers
