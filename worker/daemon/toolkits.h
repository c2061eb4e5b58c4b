#pragma once

#include <map>
#include <set>
#include <string>

#include "common/base/files.h"

namespace tuner {

// Where a process with this environment finds libraries, headers and compilers: the system's, and
// those of each toolkit that the loader or a variable leads to. The paths exist and are canonical.
// A toolkit's prefix is never among them, only its usual parts, since it may be someone's home.
std::set<fs::path> FindToolkits(const std::map<std::string, std::string>& environment);

// What a job's own programs need beside those: the usual parts of each prefix whose bin is on this
// PATH, the Python behind a virtual environment, and a few of the system's settings.
std::set<fs::path> FindPrograms(const std::string& path);

}  // namespace tuner
