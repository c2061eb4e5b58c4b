#include "worker/daemon/command_output.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <cctype>
#include <charconv>
#include <cmath>
#include <sstream>
#include <string_view>
#include <utility>

#include "common/base/statistics.h"
#include "common/data/elements.h"

namespace tuner {
namespace {

using Output = v1::Command::Output;

constexpr double kTextRelative = 1e-4;
// Fewer may all be equal by chance.
constexpr size_t kFewElements = 32;

std::string NameOf(const Output& output) {
  return output.path().empty() ? "its standard output" : output.path();
}

// A file's elements, if they have a type.
struct Array {
  Array(const Output& output, std::string_view content) : type(output.type()), data(content) {
    if (!content.starts_with("\x93NUMPY")) return;
    // The length of the header, which may itself hold a line feed, comes before its text.
    header = content.substr(0, content.find('\n', 12) + 1);
    data.remove_prefix(header.size());
    for (const auto& [name, real] :
         {std::pair("'<f2'", v1::DATA_TYPE_F16), std::pair("'<f4'", v1::DATA_TYPE_F32),
          std::pair("'<f8'", v1::DATA_TYPE_F64)}) {
      if (header.find(name) != std::string_view::npos) type = real;
    }
  }

  bool has_type() const { return type != v1::DATA_TYPE_UNSPECIFIED; }
  bool is_text() const {
    return !has_type() && header.empty() && data.find('\0') == std::string_view::npos;
  }
  size_t size() const { return data.size() / SizeOf(type); }
  double operator[](size_t index) const { return DecodeElement(type, data, index); }
  std::string_view Bits(size_t index) const {
    return data.substr(index * SizeOf(type), SizeOf(type));
  }

  v1::DataType type;
  std::string_view header;
  std::string_view data;
};

bool IsNear(double got, double expected, const Output::Bounds& bounds) {
  return got == expected ||
         (std::isfinite(expected) &&
          std::abs(got - expected) <= bounds.absolute() + bounds.relative() * std::abs(expected));
}

// A sum that cancels is small beside its rounding error, so the usual element's size counts too.
Output::Bounds DefaultBounds(const Array& expected) {
  const size_t width = SizeOf(expected.type);
  const double share = width == 8                           ? 1e-11
                       : width == 4                         ? 1e-4
                       : width == 1                         ? 0.25
                       : expected.type == v1::DATA_TYPE_F16 ? 4e-3
                                                            : 1.6e-2;
  std::vector<double> sizes;
  for (size_t i = 0; i < expected.size(); i += (expected.size() >> 16) | 1) {
    if (std::isfinite(expected[i])) sizes.push_back(std::abs(expected[i]));
  }
  Output::Bounds bounds;
  bounds.set_relative(share);
  if (sizes.size() >= kFewElements && width > 1) bounds.set_absolute(share * Median(sizes));
  return bounds;
}

std::optional<std::string> CompareArrays(const Output& output, const Array& got,
                                         const Array& expected) {
  if (got.header != expected.header) return "has another shape or type";
  if (got.data.size() != expected.data.size()) {
    return fmt::format("has {} bytes and should have {}", got.data.size(), expected.data.size());
  }
  if (!expected.has_type()) {
    return fmt::format("differs at byte {}; if it holds reals, give it a type",
                       std::ranges::mismatch(got.data, expected.data).in1 - got.data.begin());
  }
  const bool is_exact = !output.has_tolerance() && !IsReal(expected.type);
  const Output::Bounds bounds =
      output.has_tolerance() ? output.tolerance() : DefaultBounds(expected);
  for (size_t i = 0; i < expected.size(); ++i) {
    if (got.Bits(i) == expected.Bits(i) || (!is_exact && IsNear(got[i], expected[i], bounds)))
      continue;
    return fmt::format("has {:.9g} in element {} and should have {:.9g}", got[i], i, expected[i]);
  }
  return std::nullopt;
}

// A number, a word, or one other character.
struct Token {
  bool is_whole() const { return text.find_first_of(".eE") == std::string_view::npos; }

  std::string_view text;
  std::optional<double> number;
};

// Takes it from the start of `text`, after any space. It is empty at the end.
Token TakeToken(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  const auto is_letter = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
  };
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool is_number = error == std::errc() && std::isfinite(number);
  const size_t length =
      is_number ? end - text.data()
                : std::max<size_t>(std::ranges::find_if_not(text, is_letter) - text.begin(), 1);
  const Token token{text.substr(0, length), is_number ? std::optional(number) : std::nullopt};
  text.remove_prefix(token.text.size());
  return token;
}

std::optional<std::string> CompareTexts(const Output& output, std::string_view got,
                                        std::string_view expected) {
  Output::Bounds bounds = output.tolerance();
  if (!output.has_tolerance()) bounds.set_relative(kTextRelative);
  const std::string_view all = expected;
  while (!got.empty() || !expected.empty()) {
    const Token is = TakeToken(got);
    const Token should_be = TakeToken(expected);
    const bool may_round = is.number && should_be.number &&
                           (output.has_tolerance() || !is.is_whole() || !should_be.is_whole());
    if (is.text == should_be.text || (may_round && IsNear(*is.number, *should_be.number, bounds)))
      continue;
    return fmt::format("has \"{:.40}\" in checked line {} and should have \"{:.40}\"", is.text,
                       1 + std::count(all.data(), should_be.text.data(), '\n'), should_be.text);
  }
  return std::nullopt;
}

}  // namespace

size_t CommandReference::bytes() const {
  size_t bytes = 0;
  for (const std::string& output : outputs) bytes += output.size();
  return bytes;
}

std::string SelectOutput(const v1::Command& command, const Output& output, std::string content) {
  const std::string time = output.path().empty() ? command.time().after() : "";
  if (time.empty() && output.containing().empty()) return content;
  std::istringstream lines(content);
  std::string kept;
  for (std::string line; std::getline(lines, line);) {
    const bool gives_time = !time.empty() && line.find(time) != std::string::npos;
    if (!gives_time && line.find(output.containing()) != std::string::npos) kept += line + "\n";
  }
  return kept;
}

std::optional<std::string> FindFlaw(const Output& output, const std::string& content) {
  const Array array(output, content);
  bool is_finite = true;
  bool says_something = !array.data.empty();
  if (array.is_text()) {
    says_something = content.find_first_not_of(" \t\r\n") != std::string::npos;
    for (std::string_view text = content; !text.empty();)
      is_finite &= !boost::iequals(TakeToken(text).text, "nan");
  } else if (array.has_type()) {
    says_something &= array.size() < kFewElements;
    for (size_t i = 0; i < array.size(); ++i) {
      is_finite &= !std::isnan(array[i]);
      says_something |= array.Bits(i) != array.Bits(0);
    }
  }
  if (is_finite && says_something) return std::nullopt;
  return fmt::format(
      "{} {}, so a broken candidate could match it; \"outputs\" should name its results",
      NameOf(output),
      is_finite ? "has nothing to check, or one value throughout" : "has NaN in it");
}

std::optional<std::string> FindMismatch(const Output& output, const std::string& got,
                                        const std::string& expected) {
  if (got == expected) return std::nullopt;
  const Array array(output, expected);
  const auto mismatch = array.is_text() ? CompareTexts(output, got, expected)
                                        : CompareArrays(output, Array(output, got), array);
  if (!mismatch) return std::nullopt;
  return NameOf(output) + " " + *mismatch;
}

}  // namespace tuner
