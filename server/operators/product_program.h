#pragma once

#include <vector>

#include "server/operators/product_tiling.h"

namespace tuner {

// An operator's side of server/kernels/gemm_core.h.
struct ProductCall {
  // With its source, and the macros that say where its tensors lie and how it ends.
  v1::Module module;
  v1::DataType output_type;
  // The most elements of D, and of A if it is gathered.
  int64_t largest_count;
  // The buffers of the epilogue's parameters.
  std::vector<const char*> outputs;
  const char* a;
  const char* b;
};

// Adds the module, the workspaces and the timed steps of one configuration. With an open M, the
// caller adds that to their arguments.
void AddProduct(v1::Program& program, const ProductShape& shape, const Machine& machine,
                const Tiling<double>& t, ProductCall call);

}  // namespace tuner
