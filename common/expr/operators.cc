#include "common/expr/operators.h"

#include <algorithm>
#include <cmath>
#include <compare>
#include <optional>

namespace tuner::expr {
namespace {

using enum Operator;

// A long double holds every 64-bit integer, so integers and reals compare exactly.
long double Exact(Datum number) {
  return number.kind == Datum::kInteger ? static_cast<long double>(number.integer) : number.real;
}

// Nothing if the kinds have no order, or if the arena's work is spent.
std::optional<std::partial_ordering> Order(Datum a, Datum b, Arena& arena) {
  if (a.numeric() && b.numeric()) return Exact(a) <=> Exact(b);
  if (a.kind != b.kind) return std::nullopt;
  if (a.kind == Datum::kString) return *a.string <=> *b.string;
  for (size_t i = 0; i < std::min(a.list->size(), b.list->size()); ++i) {
    if (!arena.Spend(1)) return std::nullopt;
    const auto order = Order((*a.list)[i], (*b.list)[i], arena);
    if (order != std::partial_ordering::equivalent) return order;
  }
  return a.list->size() <=> b.list->size();
}

Datum Compare(Operator op, Datum a, Datum b, Arena& arena) {
  const auto order = Order(a, b, arena);
  if (!order && !arena.Spend(0)) return Datum::Error(kTooMuchWork);
  if (op == kEqual || op == kNotEqual) {
    return Datum::Integer((order == std::partial_ordering::equivalent) == (op == kEqual));
  }
  if (!order)
    return Datum::Error("numbers, strings and lists cannot be ordered against each other");
  if (op == kLess) return Datum::Integer(std::is_lt(*order));
  if (op == kLessEqual) return Datum::Integer(std::is_lteq(*order));
  return Datum::Integer(op == kGreater ? std::is_gt(*order) : std::is_gteq(*order));
}

Datum Contains(Datum container, Datum item, Arena& arena) {
  if (container.kind == Datum::kString && item.kind == Datum::kString) {
    return Datum::Integer(container.string->find(*item.string) != std::string::npos);
  }
  if (container.kind != Datum::kList) return Datum::Error(kNotAList);
  if (!arena.Spend(container.list->size())) return Datum::Error(kTooMuchWork);
  for (const Datum element : *container.list) {
    const Datum equal = Compare(kEqual, element, item, arena);
    if (equal.failed() || equal.truth()) return equal;
  }
  return Datum::Integer(0);
}

Datum Index(Datum list, Datum index) {
  if (list.kind != Datum::kList) return Datum::Error(kNotAList);
  if (index.kind != Datum::kInteger) return Datum::Error("an index must be an integer");
  const int64_t size = std::ssize(*list.list);
  if (index.integer < -size || index.integer >= size)
    return Datum::Error("the index is out of range");
  return (*list.list)[index.integer < 0 ? index.integer + size : index.integer];
}

template <typename Sequence>
Datum Join(Sequence a, const Sequence& b, Arena& arena) {
  a.insert(a.end(), b.begin(), b.end());
  return arena.Keep(std::move(a));
}

template <typename Sequence>
Datum Repeat(const Sequence& part, int64_t times, Arena& arena) {
  Sequence whole;
  for (int64_t i = 0; i < times && !part.empty() && whole.size() <= kMaxLength; ++i) {
    whole.insert(whole.end(), part.begin(), part.end());
  }
  return arena.Keep(std::move(whole));
}

Datum ApplyToSequence(Operator op, Datum a, Datum b, Arena& arena) {
  if (!arena.Spend(0)) return Datum::Error(kTooMuchWork);
  if (op == kAdd && a.kind == b.kind) {
    return a.kind == Datum::kList ? Join(*a.list, *b.list, arena)
                                  : Join(*a.string, *b.string, arena);
  }
  if (a.numeric()) std::swap(a, b);
  if (op != kMultiply || b.kind != Datum::kInteger) return Datum::Error(kNotANumber);
  return a.kind == Datum::kList ? Repeat(*a.list, b.integer, arena)
                                : Repeat(*a.string, b.integer, arena);
}

Datum RealPower(double base, double exponent) {
  if (base == 0 && exponent < 0) return Datum::Error(kDivisionByZero);
  const double result = std::pow(base, exponent);
  if (!std::isfinite(result) && std::isfinite(base) && std::isfinite(exponent)) {
    return Datum::Error("the power is not a finite real number");
  }
  return Datum::Real(result);
}

Datum ApplyToReals(Operator op, double a, double b) {
  if (op == kAdd) return Datum::Real(a + b);
  if (op == kSubtract) return Datum::Real(a - b);
  if (op == kMultiply) return Datum::Real(a * b);
  if (op == kPower) return RealPower(a, b);
  if (op != kDivide && op != kFloorDivide && op != kModulo) {
    return Datum::Error("bit operators need integers; `/` gives a real, `//` an integer");
  }
  if (b == 0) return Datum::Error(kDivisionByZero);
  if (op == kDivide) return Datum::Real(a / b);
  const double remainder = std::fmod(a, b);
  const bool wraps = remainder != 0 && (remainder < 0) != (b < 0);
  if (op == kModulo) return Datum::Real(wraps ? remainder + b : std::copysign(remainder, b));
  // Not floor(a / b): that division may round up to a whole number, as in 1 // 0.1.
  return Datum::Real(std::round((a - remainder) / b) - wraps);
}

}  // namespace

Datum IntegerPower(int64_t base, int64_t exponent) {
  if (exponent < 0) return RealPower(static_cast<double>(base), static_cast<double>(exponent));
  int64_t result = 1;
  for (; exponent > 0; exponent /= 2) {
    if ((exponent % 2 == 1 && __builtin_mul_overflow(result, base, &result)) ||
        (exponent > 1 && __builtin_mul_overflow(base, base, &base))) {
      return Datum::Error(kOverflow);
    }
  }
  return Datum::Integer(result);
}

Datum ShiftLeft(int64_t value, int64_t count) {
  if (value == 0) return Datum::Integer(0);
  if (count > 63 || (value << count) >> count != value) return Datum::Error(kOverflow);
  return Datum::Integer(value << count);
}

Datum Apply(Operator op, Datum a, Datum b, Arena& arena) {
  if (a.failed()) return a;
  if (b.failed()) return b;
  if (a.kind == Datum::kInteger && b.kind == Datum::kInteger) {
    return ApplyToIntegers(op, a.integer, b.integer);
  }
  if (op == kIn) return Contains(b, a, arena);
  if (op == kIndex) return Index(a, b);
  if (op >= kEqual && op <= kGreaterEqual) return Compare(op, a, b, arena);
  if (a.numeric() && b.numeric()) return ApplyToReals(op, a.number(), b.number());
  return ApplyToSequence(op, a, b, arena);
}

}  // namespace tuner::expr
