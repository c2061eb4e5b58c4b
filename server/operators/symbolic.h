#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <string>

namespace tuner {

inline double Min(double a, double b) { return std::min(a, b); }
inline double Max(double a, double b) { return std::max(a, b); }
inline double Ceil(double a) { return std::ceil(a); }
inline double Floor(double a) { return std::floor(a); }
inline double Sqrt(double a) { return std::sqrt(a); }
inline double Square(double a) { return a * a; }
inline double If(bool condition, double yes, double no) { return condition ? yes : no; }

// A number that records how it was worked out, as the text of an Expression. A cost model that is a
// template over its number type thus ranks configurations at native speed on doubles, and gives the
// search the very same quantities as features. What is constant is worked out at once.
class Symbolic {
 public:
  // Always a real, so that no product overflows.
  Symbolic(double value)  // NOLINT: mixes with numbers.
      : text_(fmt::format("{:#}", value)), value_(value) {}
  explicit Symbolic(std::string text) : text_(std::move(text)) {}

  const std::string& text() const { return text_; }

  friend Symbolic operator+(const Symbolic& a, const Symbolic& b) {
    if (a.value_ == 0 || b.value_ == 0) return a.value_ == 0 ? b : a;
    return Of("({}+{})", std::plus(), a, b);
  }
  friend Symbolic operator*(const Symbolic& a, const Symbolic& b) {
    if (a.value_ == 0 || b.value_ == 1) return a;
    if (b.value_ == 0 || a.value_ == 1) return b;
    return Of("({}*{})", std::multiplies(), a, b);
  }
  friend Symbolic operator/(const Symbolic& a, const Symbolic& b) {
    if (a.value_ == 0 || b.value_ == 1) return a;
    return Of("({}/{})", std::divides(), a, b);
  }
  // Comparisons give 0 or 1.
  friend Symbolic operator>(const Symbolic& a, const Symbolic& b) {
    return Of("({}>{})", std::greater(), a, b);
  }
  friend Symbolic operator==(const Symbolic& a, const Symbolic& b) {
    return Of("({}=={})", std::equal_to(), a, b);
  }

  friend Symbolic Min(const Symbolic& a, const Symbolic& b) {
    return Of("min({},{})", std::ranges::min, a, b);
  }
  friend Symbolic Max(const Symbolic& a, const Symbolic& b) {
    return Of("max({},{})", std::ranges::max, a, b);
  }
  friend Symbolic Ceil(const Symbolic& a) { return Of("float(ceil({}))", Unary(tuner::Ceil), a); }
  friend Symbolic Floor(const Symbolic& a) {
    return Of("float(floor({}))", Unary(tuner::Floor), a);
  }
  friend Symbolic Sqrt(const Symbolic& a) { return Of("sqrt({})", Unary(tuner::Sqrt), a); }
  friend Symbolic Square(const Symbolic& a) { return Of("({}**2)", Unary(tuner::Square), a); }
  friend Symbolic If(const Symbolic& condition, const Symbolic& yes, const Symbolic& no) {
    if (condition.value_) return condition.value_ != 0 ? yes : no;
    return Symbolic(fmt::format("({} if {} else {})", yes.text_, condition.text_, no.text_));
  }

 private:
  using Unary = double (*)(double);

  template <typename... Operands>
  static Symbolic Of(std::string_view form, auto function, const Operands&... operands) {
    if ((operands.value_ && ...)) return static_cast<double>(function(*operands.value_...));
    return Symbolic(fmt::format(fmt::runtime(form), operands.text_...));
  }

  std::string text_;
  std::optional<double> value_;
};

}  // namespace tuner
