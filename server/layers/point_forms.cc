#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "common/base/arithmetic.h"
#include "common/data/elements.h"
#include "server/layers/forms.h"
#include "server/layers/layout.h"
#include "server/layers/modules.h"
#include "server/operators/program_parts.h"

namespace tuner::layers {
namespace {

// Cycles until a load from the second-level cache comes back.
constexpr double kLoadLatency = 400;
// A unit starts one block in about this many, as measured on an H200.
constexpr double kBlockStart = 250;
// What a thread may hold of its inputs, and how many nodes it may have unrolled.
constexpr int64_t kMaxHeldWords = 96;
constexpr int64_t kMaxUnrolledNodes = 2048;

struct Choice {
  int64_t threads;
  int64_t width;
  // With rows, the threads that share one. Without, the packs of a thread.
  int64_t share;
};

// How a choice divides the work.
struct Division {
  Division(const Analysis& a, const Layout& layout, const Choice& c)
      : has_rows(a.sort == Sort::kRows),
        places(a.points / a.row_length / (layout.across ? c.width : 1)),
        row_packs(a.row_length / (layout.across ? 1 : c.width)),
        lanes(has_rows ? c.share : 1),
        items(has_rows ? CeilDiv(row_packs, lanes) : c.share),
        blocks(CeilDiv(places, has_rows ? c.threads / lanes : c.threads * items)) {
    int64_t words = 0;
    for (int n = 0; n < a.layer.nodes_size(); ++n) {
      const v1::Layer::Node& node = a.layer.nodes(n);
      if (node.op() != v1::Layer::OP_LOAD || !a.nodes[n].outer) continue;
      const View& view = a.layer.inputs(node.input());
      const int64_t run = RunOf(view, layout, c.width);
      words += c.width / run * CeilDiv(run * static_cast<int64_t>(SizeOf(view.type())), 4);
    }
    holds = items == 1 || (items <= 16 && items * words <= kMaxHeldWords &&
                           items * c.width * a.layer.nodes_size() <= kMaxUnrolledNodes);
  }

  bool has_rows;
  int64_t places;
  int64_t row_packs;
  int64_t lanes;
  int64_t items;
  int64_t blocks;
  bool holds;
};

double Cycles(const Analysis& a, const Layout& layout, const Machine& machine, const Choice& c) {
  const Division d(a, layout, c);
  const double totals = std::ranges::count_if(a.layer.nodes(), IsRowTotal, &v1::Layer::Node::op);
  const double passes = d.holds ? 1 : totals + 1;
  const double packs = static_cast<double>(d.items) * a.taps;

  // The threads of a block whose packs are neighbours in memory.
  const double neighbours = layout.across ? c.threads / d.lanes : d.lanes;
  double accesses = 0, bytes = 0;
  for (const View* view : UsedViews(a)) {
    const double size = SizeOf(view->type());
    const double step = std::abs(StepOf(*view, layout));
    accesses += step == 0 ? 1 : static_cast<double>(c.width) / RunOf(*view, layout, c.width);
    if (step == 0) continue;
    // A short piece wastes most of a line of the cache.
    bytes += a.points * size * std::max(1.0, 64 / (neighbours * c.width * size));
  }

  const double sums = layout.across ? c.width : 1;
  const double shuffled = machine.backend == v1::BACKEND_OPENCL ? 1 : machine.wave_size;
  const double near =
      std::clamp<double>(layout.across ? shuffled / neighbours : shuffled, 1, d.lanes);
  const double far = d.lanes / near;
  const double instructions = 30 + passes * packs * (4 * accesses + c.width * a.nodes.size()) +
                              totals * sums * 2 * (std::log2(near) + far);
  const double trips = (d.holds ? 1 : passes * d.items / 2) * std::ceil(a.taps / 9.0);
  const double latency = trips * kLoadLatency + 2 * instructions +
                         totals * (25 * std::log2(near) + (far > 1 ? 80 : 0));

  const double blocks_per_unit = std::ceil(d.blocks / machine.units);
  const double resident = std::min(16.0, machine.threads_per_unit / c.threads);
  const double busy_units = std::min<double>(d.blocks, machine.units);
  // A unit draws more than its share of the bandwidth if others are idle.
  const double bandwidth = machine.memory_bytes * std::min(machine.units, 2 * busy_units);
  return std::max(1.0, blocks_per_unit / resident) * latency +
         blocks_per_unit * (kBlockStart + instructions * c.threads / 128) + bytes / bandwidth;
}

v1::Program Build(const Analysis& a, const Layout& layout, const Choice& c) {
  const Division d(a, layout, c);
  v1::Program program =
      ProgramOf(a, layout, {"layer_points.h", "Points", d.blocks, c.threads, c.width, d.holds});
  v1::Module& module = *program.mutable_modules(0);
  Define(module, "HAS_ROWS", d.has_rows ? 1 : 0);
  Define(module, "ACROSS", layout.across ? 1 : 0);
  Define(module, "HOLDS", d.holds ? 1 : 0);
  Define(module, "LANES", d.lanes);
  Define(module, "ITEMS", d.items);
  return program;
}

bool Allows(const Analysis& a, const Layout& layout, const Machine& machine, bool is_cpu,
            const Choice& c) {
  const Division d(a, layout, c);
  if (d.blocks > machine.max_tiles) return false;
  if (c.share == 1) return true;
  if (!d.has_rows) return d.holds && c.share * a.taps <= 18 && c.share <= 8 && c.share <= d.places;
  // Totals of both kinds may meet in shared memory. On a CPU, barriers only cost.
  const int64_t shared_bytes = c.threads * (layout.across ? c.width : 1) * 12;
  return !is_cpu && d.lanes < 2 * d.row_packs && shared_bytes <= machine.max_shared_bytes;
}

}  // namespace

Forms PointForms(const Analysis& a, const v1::DeviceProfile& device) {
  const Machine machine(device, v1::DATA_TYPE_F32);
  const Layout layout = Layout::Merged(a);
  const bool has_rows = a.sort == Sort::kRows;
  Forms forms{.parameters = {"THREADS", "WIDTH", has_rows ? "LANES" : "ITEMS"}};
  for (const int64_t threads : BlockSizes(machine, device.is_cpu())) {
    for (int64_t width = 1; width <= layout.max_width; width *= 2) {
      for (int64_t share = 1; share <= threads; share *= 2) {
        const Choice choice{threads, width, share};
        if (!Allows(a, layout, machine, device.is_cpu(), choice)) continue;
        forms.list.push_back({Cycles(a, layout, machine, choice), {threads, width, share}});
      }
    }
  }
  const std::string elements = has_rows && !layout.across
                                   ? fmt::format("({} / LANES)", a.row_length)
                               : has_rows ? fmt::format("(WIDTH * {} / LANES)", a.row_length)
                                          : "(WIDTH * ITEMS)";
  forms.features = {elements, fmt::format("{} / {} / THREADS", a.points / machine.units, elements)};
  forms.build = [a, layout](const std::vector<int64_t>& values) {
    return Build(a, layout, {values[0], values[1], values[2]});
  };
  return forms;
}

}  // namespace tuner::layers
