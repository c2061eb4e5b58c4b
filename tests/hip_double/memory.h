#pragma once

#include <span>

namespace hip_double {

// Lets copies reach a module's variable, which lies in no allocation.
void CountAsDeviceMemory(std::span<char> variable);

}  // namespace hip_double
