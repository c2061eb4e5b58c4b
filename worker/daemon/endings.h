#pragma once

#include <string>
#include <string_view>

#include "worker/daemon/child.h"

namespace tuner {

// Whether a child's standard error holds a runtime's report that it cannot go on.
bool IsFatal(std::string_view words);

struct Ending {
  v1::Outcome outcome;
  // With the runtime's own words.
  std::string detail;
  // The device or the host may be the cause, so the program deserves a second try.
  bool doubtful = false;
};

// What a fault, a death or a silence means. On a CPU device, kernels run inside the runner itself.
Ending Classify(const Answer& answer, bool kernels_run_in_process);

}  // namespace tuner
