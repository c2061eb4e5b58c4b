#pragma once

#include "tests/hip_double/settings.h"

namespace hip_double {

// Ends a kernel on `gpu` as the real runtime does; see HipDoubleEnding. It returns only where the
// process lives on, with the error that every later call gives.
hipError_t End(int ending, int gpu, const void* address = nullptr);

[[noreturn]] void Hang();

}  // namespace hip_double
