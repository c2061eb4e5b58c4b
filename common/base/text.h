#pragma once

#include <string>
#include <string_view>

namespace tuner {

// A log or a runtime's message made fit to store and send: trimmed, valid UTF-8, and cut in the
// middle if it is longer than a few pages.
std::string Excerpt(std::string_view text);

}  // namespace tuner
