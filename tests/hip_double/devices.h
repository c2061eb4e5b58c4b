#pragma once

#include "tests/hip_double/settings.h"

namespace hip_double {

// All of the double's GPUs are alike.
std::optional<int> Attribute(hipDeviceAttribute_t attribute);
size_t MemoryBytes();

}  // namespace hip_double
