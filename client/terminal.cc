#include "client/terminal.h"

#include <fmt/core.h>
#include <unistd.h>

#include <boost/nowide/utf/convert.hpp>
#include <cstdio>

#include "client/formats/text.h"

namespace tuner {
namespace {

std::u32string Decode(std::string_view text) {
  return boost::nowide::utf::convert_string<char32_t>(text.data(), text.data() + text.size());
}

std::string Encode(std::u32string_view text) {
  return boost::nowide::utf::convert_string<char>(text.data(), text.data() + text.size());
}

bool IsControl(char32_t code) { return code < 0x20 || (code >= 0x7f && code < 0xa0); }

// Line separators, and the marks that reorder text.
bool IsLayoutMark(char32_t code) {
  return (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

}  // namespace

std::string Printable(std::string_view text) {
  std::string printable;
  for (const char32_t code : Decode(text)) {
    if (code == '\t') {
      printable += ' ';
    } else if (IsControl(code)) {
      printable += fmt::format("\\x{:02x}", uint32_t{code});
    } else if (IsLayoutMark(code)) {
      printable += fmt::format("\\u{:04x}", uint32_t{code});
    } else {
      printable += Encode({&code, 1});
    }
  }
  return printable;
}

std::string PrintableLines(std::string_view text, std::string_view indent) {
  std::string printable;
  if (text.empty()) return printable;
  for (const std::string_view line : Lines(Trim(text, "\n"))) {
    printable += fmt::format("{}{}\n", indent, Printable(line));
  }
  return printable;
}

size_t Width(std::string_view text) { return Decode(text).size(); }

std::string Clip(std::string_view text, size_t width) {
  const std::u32string codes = Decode(text);
  if (codes.size() <= width) return std::string(text);
  const std::string mark = width > 3 ? "..." : "";
  return Encode(codes.substr(0, width - mark.size())) + mark;
}

void Print(std::string_view text) { WriteAll(STDOUT_FILENO, text); }

void Tell(std::string_view message) { std::fputs(PrintableLines(message).c_str(), stderr); }

}  // namespace tuner
