#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "tuner/v1/job.pb.h"

namespace tuner {

// What one MIOpenDriver command asks for. One that asks for several passes has both members.
struct MiopenCommand {
  std::optional<v1::Convolution> forward;
  // Why the command, or the rest of it, cannot be tuned.
  std::string skipped;
};

// `words` begin with the verb, such as "conv". MIOpen logs "-F" and "-t" after all flags that
// matter, so with `logged` a command that has neither was cut short. A `layout` replaces the
// command's own.
MiopenCommand ParseMiopenCommand(std::span<const std::string_view> words, bool logged,
                                 std::optional<v1::Convolution::Layout> layout);

}  // namespace tuner
