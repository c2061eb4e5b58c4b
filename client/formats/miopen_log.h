#pragma once

#include <optional>
#include <string_view>

#include "common/base/files.h"
#include "tuner/v1/job.pb.h"

namespace tuner {

// Finds the MIOpenDriver commands among other text. Repeats and `uniq -c` counts become weights,
// and what cannot be tuned is listed in `skipped`. Returns nothing if the text has no command, and
// throws InputError if none can be tuned. A `layout` replaces those of the commands.
std::optional<v1::JobSpec> ParseMiopenLog(
    std::string_view text, const fs::path& path,
    std::optional<v1::Convolution::Layout> layout = std::nullopt);

}  // namespace tuner
