#pragma once

#include <string>

namespace tuner {

// Loads one of the libraries of catalog.h, but does not start its runtime. Throws an Error that
// names each file tried if it is not installed.
std::string ReadLibraryVersion(const std::string& library);

}  // namespace tuner
