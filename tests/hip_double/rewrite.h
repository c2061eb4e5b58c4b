#pragma once

#include <string>
#include <vector>

namespace hip_double {

// The source of the Entry for the kernel that `expression` names.
std::string Declare(const std::string& expression);

// Turns preprocessed HIP into C++ for the host, and declares the kernels marked extern "C" that are
// not yet `declared`. Lines keep their numbers.
std::string Rewrite(const std::string& source, const std::vector<std::string>& declared);

}  // namespace hip_double
