#pragma once

#include <string>

#include "client/formats/input.h"

namespace tuner {

// Reads the YAML or JSON that docs/jobs.md describes. Throws InputError.
Input ParseKernelJob(const std::string& text, const fs::path& path);

}  // namespace tuner
