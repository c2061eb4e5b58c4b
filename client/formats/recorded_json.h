#pragma once

#include <string_view>

#include "client/formats/recorded_space.h"

namespace tuner {

// Reads T4 results or a Kernel Tuner cache, as far as its entries are whole, and words them as a
// CSV file would. Throws InputError.
SpaceFile ParseRecordedJson(std::string_view text);

}  // namespace tuner
