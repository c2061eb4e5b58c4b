#pragma once

#include <vector>

#include "tests/hip_double/host_object.h"

namespace hip_double {

struct Dispatch {
  const HostKernel* kernel;
  Index grid;
  Index block;
  unsigned shared_bytes;
  // Aligned for any type.
  std::vector<std::vector<max_align_t>> arguments;
};

// Runs the blocks one after another, with the threads of each as fibers. The caller sets the other
// functions of the kernel's context.
void RunGrid(const Dispatch& dispatch);

}  // namespace hip_double
