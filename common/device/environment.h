#pragma once

#include <map>
#include <string>

#include "common/base/files.h"

namespace tuner {

// The variables for a process that opens a Device or a Compiler, which must have them from its
// start. Faults then end it promptly and in the runtime's own words, no launch compiles anything,
// and all that is written goes under `scratch` and is removed again unless the process dies.
//
// `scratch` must exist, and be this process's own: PoCL unpacks a binary to a fixed name in it, and
// removes that when the module is unloaded. RLIMIT_CORE should also be 0.
std::map<std::string, std::string> RuntimeEnvironment(const fs::path& scratch);

}  // namespace tuner
