// The order in which a kernel walks a layer's points.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "server/layers/analysis.h"

namespace tuner::layers {

// An axis, into which others may have been merged. It then has their points too, at its own stride.
struct Dimension {
  int axis;
  int64_t size;
};

struct Layout {
  // The axes as the layer gives them.
  static Layout Given(const Analysis& analysis);
  // In the order of memory, and as few as can be.
  static Layout Merged(const Analysis& analysis);

  // Both have the fastest last. Axes of size 1 may be missing.
  std::vector<Dimension> outer;
  std::vector<Dimension> row;
  // A pack of points lies along it. It is the last of `row`, unless `across`.
  std::optional<Dimension> packed;
  bool across = false;
  // Each power of two up to this can be the width of a pack.
  int64_t max_width = 1;
};

// The stride between the points of a pack.
int64_t StepOf(const View& view, const Layout& layout);

// How many points of a pack of `width` one instruction can move, wherever the pack lies.
int64_t RunOf(const View& view, const Layout& layout, int64_t width);

// The points of the index space, leaving out the axes that the view broadcasts.
int64_t ElementsOf(const Analysis& analysis, const View& view);

// The views of the outputs and of the loads that they need.
std::vector<const View*> UsedViews(const Analysis& analysis);

}  // namespace tuner::layers
