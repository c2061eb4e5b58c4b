#pragma once

#include <string>
#include <string_view>

namespace tuner {

// The SHA-256 of `bytes`, as 64 lower-case hexadecimal digits. It names all content.
std::string Hash(std::string_view bytes);

bool IsHash(std::string_view text);

}  // namespace tuner
