#pragma once

#include "common/expr/datum.h"

namespace tuner::expr {

enum class Operator {
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kFloorDivide,
  kModulo,
  kPower,
  kBitAnd,
  kBitOr,
  kBitXor,
  kShiftLeft,
  kShiftRight,
  kEqual,
  kNotEqual,
  kLess,
  kLessEqual,
  kGreater,
  kGreaterEqual,
  kIn,
  kIndex,
};
inline constexpr int kOperatorCount = static_cast<int>(Operator::kIndex) + 1;

// `a op b` as in Python. An error in either operand is the result.
Datum Apply(Operator op, Datum a, Datum b, Arena& arena);

Datum IntegerPower(int64_t base, int64_t exponent);
Datum ShiftLeft(int64_t value, int64_t count);

// Apply for two integers. Inlined with a constant `op`, it is a few instructions.
[[gnu::always_inline]] inline Datum ApplyToIntegers(Operator op, int64_t a, int64_t b) {
  using enum Operator;
  int64_t result = 0;
  switch (op) {
    case kAdd:
      return __builtin_add_overflow(a, b, &result) ? Datum::Error(kOverflow)
                                                   : Datum::Integer(result);
    case kSubtract:
      return __builtin_sub_overflow(a, b, &result) ? Datum::Error(kOverflow)
                                                   : Datum::Integer(result);
    case kMultiply:
      return __builtin_mul_overflow(a, b, &result) ? Datum::Error(kOverflow)
                                                   : Datum::Integer(result);
    case kDivide:
      if (b == 0) return Datum::Error(kDivisionByZero);
      return Datum::Real(static_cast<double>(a) / static_cast<double>(b));
    case kFloorDivide:
      if (b == 0) return Datum::Error(kDivisionByZero);
      if (b == -1 && a == INT64_MIN) return Datum::Error(kOverflow);
      return Datum::Integer(a / b - (a % b != 0 && (a < 0) != (b < 0)));
    case kModulo:
      if (b == 0) return Datum::Error(kDivisionByZero);
      // INT64_MIN % -1 traps.
      if (b != -1) result = a % b;
      return Datum::Integer(result != 0 && (result < 0) != (b < 0) ? result + b : result);
    case kPower:
      return IntegerPower(a, b);
    case kBitAnd:
      return Datum::Integer(a & b);
    case kBitOr:
      return Datum::Integer(a | b);
    case kBitXor:
      return Datum::Integer(a ^ b);
    case kShiftLeft:
    case kShiftRight:
      if (b < 0) return Datum::Error("a shift count cannot be negative");
      return op == kShiftLeft ? ShiftLeft(a, b) : Datum::Integer(a >> (b < 63 ? b : 63));
    case kEqual:
      return Datum::Integer(a == b);
    case kNotEqual:
      return Datum::Integer(a != b);
    case kLess:
      return Datum::Integer(a < b);
    case kLessEqual:
      return Datum::Integer(a <= b);
    case kGreater:
      return Datum::Integer(a > b);
    case kGreaterEqual:
      return Datum::Integer(a >= b);
    case kIn:
    case kIndex:
      break;
  }
  return Datum::Error(kNotAList);
}

}  // namespace tuner::expr
