#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>

namespace tuner {

// A number that records how it was worked out, as the text of an Expression. A cost model that is a
// template over its number type thus ranks configurations at native speed on doubles, and gives the
// search the very same quantities as features.
class Symbolic {
 public:
  // Always a real, so that no product overflows.
  Symbolic(double value) : text_(fmt::format("{:#}", value)) {}  // NOLINT: mixes with numbers.
  explicit Symbolic(std::string text) : text_(std::move(text)) {}

  const std::string& text() const { return text_; }

  friend Symbolic operator+(const Symbolic& a, const Symbolic& b) { return Of("({}+{})", a, b); }
  friend Symbolic operator*(const Symbolic& a, const Symbolic& b) { return Of("({}*{})", a, b); }
  friend Symbolic operator/(const Symbolic& a, const Symbolic& b) { return Of("({}/{})", a, b); }
  // Comparisons give 0 or 1.
  friend Symbolic operator>(const Symbolic& a, const Symbolic& b) { return Of("({}>{})", a, b); }
  friend Symbolic operator==(const Symbolic& a, const Symbolic& b) { return Of("({}=={})", a, b); }

  friend Symbolic Min(const Symbolic& a, const Symbolic& b) { return Of("min({},{})", a, b); }
  friend Symbolic Max(const Symbolic& a, const Symbolic& b) { return Of("max({},{})", a, b); }
  friend Symbolic Ceil(const Symbolic& a) { return Of("float(ceil({}))", a); }
  friend Symbolic Floor(const Symbolic& a) { return Of("float(floor({}))", a); }
  friend Symbolic Sqrt(const Symbolic& a) { return Of("sqrt({})", a); }
  friend Symbolic Square(const Symbolic& a) { return Of("({}**2)", a); }

 private:
  template <typename... Operands>
  static Symbolic Of(std::string_view form, const Operands&... operands) {
    return Symbolic(fmt::format(fmt::runtime(form), operands.text_...));
  }

  std::string text_;
};

inline double Min(double a, double b) { return std::min(a, b); }
inline double Max(double a, double b) { return std::max(a, b); }
inline double Ceil(double a) { return std::ceil(a); }
inline double Floor(double a) { return std::floor(a); }
inline double Sqrt(double a) { return std::sqrt(a); }
inline double Square(double a) { return a * a; }

}  // namespace tuner
