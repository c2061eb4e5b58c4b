#pragma once

#include <vector>

#include "server/operators/product_tiling.h"
#include "server/search/space.h"

namespace tuner {

// The values that each parameter may take for this shape and machine, whatever M is.
std::vector<Parameter> ProductParameters(const ProductShape& shape, const Machine& machine);

// Which configurations the kernel allows and the machine can run. Each test
// looks at more parameters than the one before it, and takes that one for granted.
struct ProductRules {
  // METHOD, LANES_M, LANES_N and SLICES.
  bool AllowsThreads(const Choice<double>& c) const;
  // THREAD_M and THREAD_N.
  bool AllowsSums(const Choice<double>& c) const;
  // THREAD_K, ALIGN, SWIZZLE, GROUP_M and COALESCE.
  bool AllowsTile(const Tiling<double>& t) const;
  // STREAM and SPLITS.
  bool AllowsSharing(const Tiling<double>& t) const;
  // STAGES and SUM.
  bool AllowsPipeline(const Tiling<double>& t) const;

  const ProductShape& shape;
  const Machine& machine;
  // Also refuse what can be of no use for this shape.
  bool prunes;
};

}  // namespace tuner
