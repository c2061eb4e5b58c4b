#pragma once

#include <string_view>
#include <vector>

#include "common/base/files.h"

namespace tuner {

// Throws InputError if SaveOutput would fail, so that a typo shows before an hour of tuning, or if
// it would overwrite one of `inputs`. Changes nothing.
void CheckOutput(const fs::path& path, const std::vector<fs::path>& inputs = {});

void SaveOutput(const fs::path& path, std::string_view bytes);

}  // namespace tuner
