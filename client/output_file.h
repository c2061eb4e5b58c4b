#pragma once

#include <string_view>

#include "common/base/files.h"

namespace tuner {

// Throws InputError if SaveOutput would fail, so that a typo shows before an hour of tuning.
// Changes nothing.
void CheckOutput(const fs::path& path);

void SaveOutput(const fs::path& path, std::string_view bytes);

}  // namespace tuner
