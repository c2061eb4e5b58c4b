#pragma once

#include <span>

#include "client/page/history.h"
#include "client/page/markup.h"

namespace tuner {

// Times against wall time up to `seconds`, as SVG: a line for the best so far, a dashed one for the
// baseline unless that is 0, and a dot for each pass that has a number. `passes` is not empty.
Markup ProgressChart(std::span<const JobHistory::Pass> passes, double baseline_us, double seconds);

// A bar that fills `share` of its cell.
Markup Bar(double share);

}  // namespace tuner
