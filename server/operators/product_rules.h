#pragma once

#include <vector>

#include "server/search/space.h"
#include "server/operators/product_tiling.h"

namespace tuner {

// The values that each parameter may take for this shape and machine.
std::vector<Parameter> ProductParameters(const ProductShape& shape, const Machine& machine);

// Which configurations the kernel allows, the machine can run, and can be of any use. Each test
// looks at more parameters than the one before it, and takes that one for granted.
struct ProductRules {
  // METHOD, LANES_M, LANES_N and SLICES.
  bool AllowsThreads(const Choice<double>& c) const;
  // THREAD_M and THREAD_N.
  bool AllowsSums(const Choice<double>& c) const;
  // THREAD_K, ALIGN, SWIZZLE and GROUP_M.
  bool AllowsTile(const Tiling<double>& t) const;
  // SPLITS and STAGES.
  bool AllowsPipeline(const Tiling<double>& t) const;
  // SUM.
  bool AllowsSum(const Tiling<double>& t) const;

  const ProductShape& shape;
  const Machine& machine;
};

}  // namespace tuner
