#pragma once

#include <string>
#include <string_view>

namespace tuner {

// Names and compiler logs come from other people. This spells out whatever a terminal would act
// on, line feeds included, as "\x1b" or "\u202e".
std::string Printable(std::string_view text);

// The same for each line, with `indent` before it and a line feed after.
std::string PrintableLines(std::string_view text, std::string_view indent = "");

// These count characters, not bytes. Clip marks a cut with "...".
size_t Width(std::string_view text);
std::string Clip(std::string_view text, size_t width);

// Results go to stdout as they are. Throws if they cannot be written.
void Print(std::string_view text);

// Messages go to stderr, made printable. Never throws.
void Tell(std::string_view message);

}  // namespace tuner
