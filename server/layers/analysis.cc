#include "server/layers/analysis.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "common/base/error.h"
#include "server/operators/size_limits.h"

namespace tuner::layers {
namespace {

using L = v1::Layer;
using Sizes = std::vector<int64_t>;

constexpr int64_t kMaxPoints = (int64_t{1} << 31) - 1;
constexpr int kHeadBits = 8;

void Require(bool holds, std::string_view rule) {
  if (!holds) throw InputError("a layer is not valid: {}", rule);
}

void Multiply(int64_t& product, int64_t factor) {
  Require(factor >= 1, "its sizes must be at least 1");
  Require(factor <= kMaxPoints / product, "it must have fewer than 2^31 points");
  product *= factor;
}

// Checks what can be checked of a view alone.
void CheckView(const View& view, int rank) {
  constexpr int64_t kFarthest = int64_t{1} << kTensorBits;
  KindOf(view.type());
  Require(view.strides_size() == rank, "a view needs one stride for each axis");
  for (const int64_t stride : view.strides()) CheckSize("stride", stride, -kFarthest, kTensorBits);
  CheckSize("stride", view.gather_stride(), -kFarthest, kTensorBits);
  CheckSize("offset", view.offset(), -kFarthest, kTensorBits);
  CheckSize("size of a gathered axis", view.gather_size(), 0);
  Axes bounded;
  for (const View::Bound& bound : view.bounds()) {
    Require(std::cmp_less(bound.axis(), rank) && !bounded[bound.axis()],
            "a view's bounds must be on different axes of the index space");
    bounded.set(bound.axis());
    CheckSize("end of a bound", bound.end());
    Require(bound.begin() < bound.end(), "a bound must hold some point");
  }
}

// The length of a buffer that holds the view at all points within `sizes`.
int64_t CountOf(const View& view, const Sizes& sizes) {
  std::vector<std::pair<int64_t, int64_t>> spans;
  for (const int64_t size : sizes) spans.emplace_back(0, size - 1);
  for (const View::Bound& bound : view.bounds()) {
    auto& [first, last] = spans[bound.axis()];
    first = std::max(first, bound.begin());
    last = std::min(last, bound.end() - 1);
    Require(first <= last, "a bound must hold some point");
  }
  spans.emplace_back(0, std::max<int64_t>(view.gather_size() - 1, 0));

  // Doubles cannot overflow, and are exact wherever the checks pass.
  auto low = static_cast<double>(view.offset()), high = low;
  for (int axis = 0; std::cmp_less(axis, spans.size()); ++axis) {
    const auto stride =
        static_cast<double>(axis < view.strides_size() ? view.strides(axis) : view.gather_stride());
    const double first = stride * static_cast<double>(spans[axis].first);
    const double last = stride * static_cast<double>(spans[axis].second);
    Require(std::abs(last) <= std::ldexp(1, 40), "a view is too long");
    low += std::min(first, last);
    high += std::max(first, last);
  }
  Require(low >= 0, "a view reaches before the start of its buffer");
  CheckSize("length of a buffer", static_cast<int64_t>(high) + 1, 1, kTensorBits);
  return static_cast<int64_t>(high) + 1;
}

// Returns the sizes of the space in which pools evaluate their operands.
Sizes CheckWindows(Analysis& a, Sizes sizes) {
  Require(a.layer.windows_size() <= 3, "it may have three windows at most");
  Axes windowed;
  for (const L::Window& w : a.layer.windows()) {
    Require(w.axis() < sizes.size() && !windowed[w.axis()],
            "its windows must be on different axes of the index space");
    windowed.set(w.axis());
    CheckSize("extent of a window's axis", w.extent());
    CheckSize("size of a window", w.size());
    CheckSize("stride of a window", w.stride());
    CheckSize("dilation of a window", w.dilation());
    CheckSize("padding of a window", w.pad_begin(), 0, kSizeBits - 1);
    CheckSize("padding of a window", w.pad_end(), 0, kSizeBits - 1);
    CheckSize("reach of a window",
              (sizes[w.axis()] - 1) * w.stride() + (w.size() - 1) * w.dilation(), 0);
    Multiply(a.taps, w.size());
    sizes[w.axis()] = w.extent();
  }
  return sizes;
}

// Returns the sizes of the space in which the mask is evaluated.
Sizes CheckAttention(Analysis& a, Sizes sizes) {
  const L::Attention& attention = a.layer.attention();
  Require(sizes.size() == 4, "attention has four axes");
  CheckSize("number of keys", attention.keys());
  CheckSize("depth of a head", attention.depth(), 1, kHeadBits);
  CheckSize("number of a head's channels", sizes[3], 1, kHeadBits);
  Require(std::isfinite(attention.scale()), "attention's scale must be finite");
  const auto reads = [&](uint32_t input, int64_t lines, int64_t length) {
    Require(input < a.input_counts.size(), "attention names an input that is not there");
    const View& view = a.layer.inputs(input);
    Require(KindOf(view.type()) == Kind::kReal &&
                view.type() == a.layer.inputs(attention.q()).type() && view.bounds().empty() &&
                view.gather_size() == 0,
            "Q, K and V must be plain views of one real type");
    a.input_counts[input] =
        std::max(a.input_counts[input], CountOf(view, {sizes[0], sizes[1], lines, length}));
  };
  reads(attention.q(), sizes[2], attention.depth());
  reads(attention.k(), attention.keys(), attention.depth());
  reads(attention.v(), attention.keys(), sizes[3]);
  sizes[3] = attention.keys();
  return sizes;
}

Sort SortOf(const L& layer) {
  const auto has = [&](Group group) {
    return std::ranges::count_if(
        layer.nodes(), [&](const L::Node& node) { return OperationOf(node.op()).group == group; });
  };
  const bool rows = has(Group::kRow) > 0 || !layer.row_axes().empty();
  const bool pool = has(Group::kPool) > 0 || !layer.windows().empty();
  Require(has(Group::kAttention) == (layer.has_attention() ? 1 : 0),
          "attention needs its description and exactly one node");
  Require(rows + pool + layer.has_attention() <= 1, "it mixes rows, pools and attention");
  if (layer.has_attention()) return Sort::kAttention;
  return rows ? Sort::kRows : pool ? Sort::kPool : Sort::kMap;
}

Analysis::Node Infer(const Analysis& a, const L::Node& node) {
  const Operation& operation = OperationOf(node.op());
  Require(node.operands_size() >= operation.least_operands &&
              node.operands_size() <= operation.most_operands,
          L::Op_Name(node.op()) + " has the wrong number of operands");
  Analysis::Node facts{.kind = operation.kind};
  for (int i = 0; i < node.operands_size(); ++i) {
    Require(node.operands(i) < a.nodes.size(), "operands must be earlier nodes");
    const Analysis::Node& operand = a.nodes[node.operands(i)];
    facts.varies |= operand.varies;
    facts.late |= operand.late;
    const bool only_chooses =
        i == 0 && (node.op() == L::OP_SELECT || node.op() == L::OP_POOL_ARGMAX);
    if (!only_chooses && operation.group != Group::kComparison &&
        operation.group != Group::kLogic) {
      facts.kind = std::max(facts.kind, operand.kind);
    }
  }
  if (node.op() == L::OP_CAST) {
    facts.kind = KindOf(node.type());
  } else if (node.op() == L::OP_COORDINATE) {
    Require(node.integer() >= 0 && node.integer() < a.layer.sizes_size(),
            "a coordinate must be on an axis of the index space");
    facts.varies.set(node.integer());
  } else if (node.op() == L::OP_LOAD) {
    Require(node.input() < a.input_counts.size(), "a load names an input that is not there");
    const View& view = a.layer.inputs(node.input());
    Require((view.gather_size() > 0) == (node.operands_size() == 1),
            "gathers, and no other loads, have an index");
    facts.kind = KindOf(view.type());
    for (int axis = 0; axis < view.strides_size(); ++axis) {
      if (view.strides(axis) != 0) facts.varies.set(axis);
    }
    for (const View::Bound& bound : view.bounds()) facts.varies.set(bound.axis());
  } else if (operation.group == Group::kRow) {
    facts.varies = IsRowTotal(node.op()) ? facts.varies & ~a.row_axes : facts.varies | a.row_axes;
    facts.late = true;
  } else if (operation.group == Group::kPool || operation.group == Group::kAttention) {
    Require(!facts.late, "one pool feeds another");
    facts.varies.set();
    facts.late = true;
  }
  return facts;
}

void CheckOutput(Analysis& a, const L::Output& output, const Sizes& sizes) {
  const View& view = output.view();
  Require(output.node() < a.nodes.size(), "an output names a node that is not there");
  CheckView(view, a.layer.sizes_size());
  Require(view.bounds().empty() && view.gather_size() == 0, "outputs have no bounds or gathers");
  a.output_counts.push_back(CountOf(view, sizes));
  Analysis::Node& node = a.nodes[output.node()];
  node.outer = true;

  std::vector<std::pair<int64_t, int64_t>> steps;
  Axes long_axes, shared;
  for (int axis = 0; axis < view.strides_size(); ++axis) {
    if (sizes[axis] == 1) continue;
    long_axes.set(axis);
    shared[axis] = view.strides(axis) == 0;
    if (!shared[axis]) steps.emplace_back(std::abs(view.strides(axis)), sizes[axis]);
  }
  constexpr std::string_view kShared = "two points share an element of an output";
  Require(shared.none() || (shared == (a.row_axes & long_axes) && (node.varies & shared).none()),
          kShared);
  std::ranges::sort(steps);
  int64_t reach = 0;
  for (const auto& [stride, size] : steps) {
    Require(stride > reach, kShared);
    reach += stride * (size - 1);
  }
}

// Marks what the outputs need, and sizes the buffers that it reads.
void MarkUses(Analysis& a, const Sizes& outer, const Sizes& inner) {
  for (int n = a.layer.nodes_size() - 1; n >= 0; --n) {
    const L::Node& node = a.layer.nodes(n);
    const Analysis::Node& facts = a.nodes[n];
    const Group group = OperationOf(node.op()).group;
    const bool looks_inside = group == Group::kPool || group == Group::kAttention;
    for (const uint32_t operand : node.operands()) {
      a.nodes[operand].outer |= facts.outer && !looks_inside;
      a.nodes[operand].inner |= looks_inside ? facts.outer : facts.inner;
    }
    if (node.op() != L::OP_LOAD) continue;
    int64_t& count = a.input_counts[node.input()];
    if (facts.outer) count = std::max(count, CountOf(a.layer.inputs(node.input()), outer));
    if (facts.inner) count = std::max(count, CountOf(a.layer.inputs(node.input()), inner));
  }
}

}  // namespace

Analysis::Analysis(L given) : layer(std::move(given)), sort(SortOf(layer)) {
  Require(layer.sizes_size() <= kMaxAxes, "it may have eight axes at most");
  Require(!layer.outputs().empty(), "it has no output");
  const Sizes sizes(layer.sizes().begin(), layer.sizes().end());
  for (const int64_t size : sizes) Multiply(points, size);
  for (const uint32_t axis : layer.row_axes()) {
    Require(axis < sizes.size() && !row_axes[axis],
            "its rows must lie on different axes of the index space");
    row_axes.set(axis);
    row_length *= sizes[axis];
  }
  for (const View& view : layer.inputs()) CheckView(view, layer.sizes_size());
  input_counts.assign(layer.inputs_size(), 1);
  const Sizes inner =
      sort == Sort::kAttention ? CheckAttention(*this, sizes) : CheckWindows(*this, sizes);
  for (const L::Node& node : layer.nodes()) nodes.push_back(Infer(*this, node));
  for (const L::Output& output : layer.outputs()) CheckOutput(*this, output, sizes);
  MarkUses(*this, sizes, inner);
}

}  // namespace tuner::layers
