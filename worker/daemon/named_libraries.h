#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/base/files.h"

namespace tuner {

// The environment variables that make children load the vendor's libraries at these paths, each a
// file or a folder. The first path that has a library wins. Throws InputError for one with none.
std::map<std::string, std::string> VariablesForLibraries(const std::vector<fs::path>& paths);

}  // namespace tuner
