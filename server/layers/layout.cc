#include "server/layers/layout.h"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <utility>

#include "common/data/elements.h"

namespace tuner::layers {
namespace {

using L = v1::Layer;

constexpr int64_t kMaxWidth = 8;
constexpr int64_t kWidestBytes = 16;

// Those whose coordinates matter beyond addresses.
Axes Pinned(const L& layer) {
  Axes pinned;
  for (const L::Window& window : layer.windows()) pinned.set(window.axis());
  for (const View& view : layer.inputs()) {
    for (const View::Bound& bound : view.bounds()) pinned.set(bound.axis());
  }
  for (const L::Node& node : layer.nodes()) {
    if (node.op() == L::OP_COORDINATE) pinned.set(node.integer());
  }
  return pinned;
}

std::vector<Dimension> Merge(const Analysis& a, std::vector<Dimension> dimensions,
                             const View& leader) {
  const Axes pinned = Pinned(a.layer);
  const std::vector<const View*> views = UsedViews(a);
  std::erase_if(dimensions, [&](Dimension d) { return d.size == 1 && !pinned[d.axis]; });
  // Axes that the leader broadcasts count as the slowest.
  std::ranges::stable_sort(dimensions, std::greater(), [&](Dimension d) {
    return d.size == 1 || leader.strides(d.axis) == 0 ? INT64_MAX
                                                      : std::abs(leader.strides(d.axis));
  });
  std::vector<Dimension> merged;
  for (Dimension next : dimensions) {
    const auto continues = [&](const View* view) {
      return view->strides(merged.back().axis) == view->strides(next.axis) * next.size;
    };
    if (!merged.empty() && !pinned[merged.back().axis] && !pinned[next.axis] &&
        std::ranges::all_of(views, continues)) {
      next.size *= merged.back().size;
      merged.pop_back();
    }
    merged.push_back(next);
  }
  return merged;
}

// The view that has the most elements, whose order the threads follow. Outputs win ties.
const View& Leader(const Analysis& a) {
  return *std::ranges::max(UsedViews(a), {},
                           [&](const View* view) { return ElementsOf(a, *view); });
}

// A pack is read from one address, so its points must agree on windows, bounds and indices.
int64_t MaxWidth(const Analysis& a, Dimension packed) {
  int64_t width = std::gcd(packed.size, kMaxWidth);
  for (const L::Window& window : a.layer.windows()) {
    if (std::cmp_equal(window.axis(), packed.axis)) return 1;
  }
  for (const L::Node& node : a.layer.nodes()) {
    if (node.op() != L::OP_LOAD) continue;
    if (!node.operands().empty() && a.nodes[node.operands(0)].varies[packed.axis]) return 1;
    for (const View::Bound& bound : a.layer.inputs(node.input()).bounds()) {
      if (std::cmp_not_equal(bound.axis(), packed.axis)) continue;
      width = std::gcd(width, std::gcd(std::max<int64_t>(bound.begin(), 0), bound.end()));
    }
  }
  return width;
}

}  // namespace

Layout Layout::Given(const Analysis& a) {
  Layout layout;
  for (int axis = 0; axis < a.layer.sizes_size(); ++axis) {
    (a.row_axes[axis] ? layout.row : layout.outer).push_back({axis, a.layer.sizes(axis)});
  }
  return layout;
}

Layout Layout::Merged(const Analysis& a) {
  Layout layout = Given(a);
  const View& leader = Leader(a);
  // Attention's kernels know its axes by their numbers.
  if (a.sort != Sort::kAttention) {
    layout.outer = Merge(a, layout.outer, leader);
    layout.row = Merge(a, layout.row, leader);
  }
  const auto is_contiguous = [&](const std::vector<Dimension>& list) {
    return !list.empty() && list.back().size > 1 && std::abs(leader.strides(list.back().axis)) == 1;
  };
  layout.across = layout.row.empty() || (is_contiguous(layout.outer) && !is_contiguous(layout.row));
  const std::vector<Dimension>& list = layout.across ? layout.outer : layout.row;
  if (!list.empty()) {
    layout.packed = list.back();
    layout.max_width = MaxWidth(a, list.back());
  }
  return layout;
}

int64_t StepOf(const View& view, const Layout& layout) {
  return layout.packed ? view.strides(layout.packed->axis) : 0;
}

int64_t RunOf(const View& view, const Layout& layout, int64_t width) {
  if (StepOf(view, layout) != 1) return 1;
  const auto bytes = static_cast<int64_t>(SizeOf(view.type()));
  int64_t run = std::gcd(std::gcd(width, kWidestBytes / bytes),
                         std::gcd(view.offset(), view.gather_stride()));
  for (const auto* list : {&layout.outer, &layout.row}) {
    for (const Dimension& dimension : *list) {
      if (dimension.axis != layout.packed->axis) run = std::gcd(run, view.strides(dimension.axis));
    }
  }
  // The kernels move nothing between one element and a word.
  return run * bytes < 4 ? 1 : run;
}

int64_t ElementsOf(const Analysis& a, const View& view) {
  int64_t count = 1;
  for (int axis = 0; axis < view.strides_size(); ++axis) {
    if (view.strides(axis) != 0) count *= a.layer.sizes(axis);
  }
  return count;
}

std::vector<const View*> UsedViews(const Analysis& a) {
  std::vector<const View*> views;
  for (const L::Output& output : a.layer.outputs()) views.push_back(&output.view());
  for (int n = 0; n < a.layer.nodes_size(); ++n) {
    const L::Node& node = a.layer.nodes(n);
    if (node.op() == L::OP_LOAD && (a.nodes[n].outer || a.nodes[n].inner)) {
      views.push_back(&a.layer.inputs(node.input()));
    }
  }
  return views;
}

}  // namespace tuner::layers
