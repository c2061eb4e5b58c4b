#include "client/formats/quoting.h"

#include <fmt/core.h>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>

namespace tuner {

std::string CString(std::string_view text) {
  // `?` starts trigraphs, and `*` is in both ends of a comment.
  constexpr std::string_view kUnsafe = "\"\\?*";
  std::string quoted = "\"";
  for (const char c : text) {
    if (c >= ' ' && c <= '~' && kUnsafe.find(c) == std::string_view::npos) {
      quoted += c;
    } else {
      quoted += fmt::format("\\{:03o}", static_cast<unsigned char>(c));
    }
  }
  return quoted + '"';
}

bool IsIdentifier(std::string_view text) {
  return !text.empty() && !boost::is_digit()(text[0]) &&
         boost::all(text, boost::is_alnum() || boost::is_any_of("_"));
}

std::string CsvCell(std::string_view text) {
  std::string cell(text);
  const size_t first = cell.find_first_not_of(' ');
  if (first != std::string::npos && cell.find_first_of("=+-@\t\r\n") == first) cell.insert(0, "'");
  if (cell.find_first_of(",;\"\t\r\n") == std::string::npos) return cell;
  return '"' + boost::replace_all_copy(cell, "\"", "\"\"") + '"';
}

std::string ScalarText(const v1::Scalar& scalar) {
  if (scalar.has_integer()) return std::to_string(scalar.integer());
  if (scalar.has_text()) return scalar.text();
  const std::string text = fmt::format("{}", scalar.real());
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

}  // namespace tuner
