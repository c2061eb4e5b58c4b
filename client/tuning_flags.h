#pragma once

#include "client/command.h"

namespace tuner {

// The files of a job, and the flags that say how to read them.
Flags InputFlags(Options& options);
// --trials, --seed, --policy and --prior.
Flags SearchFlags(Options& options);
// All that `tune` and `submit` take.
Flags TuningFlags(Options& options);

}  // namespace tuner
