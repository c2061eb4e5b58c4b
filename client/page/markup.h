// HTML in which text cannot be mistaken for markup: only a format string is taken as it is.
#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <type_traits>

namespace tuner {

struct Markup {
  Markup& operator+=(const Markup& more) {
    html += more.html;
    return *this;
  }

  std::string html;
};

std::string Escaped(std::string_view text);
inline std::string_view Escaped(const Markup& markup) { return markup.html; }
template <typename Number>
  requires std::is_arithmetic_v<Number>
Number Escaped(Number number) {
  return number;
}

template <typename... Args>
Markup Html(fmt::format_string<decltype(Escaped(std::declval<const Args&>()))...> format,
            const Args&... args) {
  return {fmt::format(format, Escaped(args)...)};
}

}  // namespace tuner
