#pragma once

#include <string>

#include "client/command.h"

namespace tuner {

// Scripts that complete the commands and their flags, and otherwise files' names.
std::string BashCompletion(const Commands& commands);
std::string ZshCompletion(const Commands& commands);
std::string FishCompletion(const Commands& commands);

}  // namespace tuner
