#pragma once

#include <cstdint>
#include <forward_list>
#include <string>
#include <vector>

#include "common/expr/value.h"

namespace tuner::expr {

// A value during evaluation. It owns nothing, so it travels in two registers. An error is a value
// too, because a space may meet millions of them and exceptions would be slow.
struct Datum {
  enum Kind : int64_t { kInteger, kReal, kString, kList, kError };

  static Datum Integer(int64_t value) { return {.kind = kInteger, .integer = value}; }
  static Datum Real(double value) { return {.kind = kReal, .real = value}; }
  static Datum Error(const char* text) { return {.kind = kError, .error = text}; }
  // `value` must outlive the result.
  static Datum View(const Value& value) {
    if (const auto* integer = std::get_if<int64_t>(&value)) return Integer(*integer);
    if (const auto* real = std::get_if<double>(&value)) return Real(*real);
    return {.kind = kString, .string = std::get_if<std::string>(&value)};
  }

  bool failed() const { return kind == kError; }
  bool numeric() const { return kind <= kReal; }
  double number() const { return kind == kInteger ? static_cast<double>(integer) : real; }
  bool truth() const {
    if (kind == kInteger) return integer != 0;
    if (kind == kReal) return real != 0;
    if (kind == kString) return !string->empty();
    return kind == kList && !list->empty();
  }

  Kind kind;
  union {
    int64_t integer;
    double real;
    const std::string* string;
    const std::vector<Datum>* list;
    const char* error;
  };
};

inline constexpr char kOverflow[] = "the result does not fit a 64-bit integer";
inline constexpr char kDivisionByZero[] = "division by zero";
inline constexpr char kNotANumber[] = "a number is needed, not a string or a list";
inline constexpr char kNotAList[] = "a list is needed";

inline constexpr size_t kMaxLength = 1'000'000;
inline constexpr char kTooLong[] = "a list or a string may have at most 1,000,000 elements";
inline constexpr size_t kMaxWork = 10'000'000;
inline constexpr char kTooMuchWork[] = "an expression may visit at most 10,000,000 list elements";

// Owns the strings and lists that data point to, and bounds the work spent on them.
class Arena {
 public:
  // Counts `elements` as visited. False once there have been too many.
  bool Spend(size_t elements) { return (work_ += elements) <= kMaxWork; }

  Datum Keep(std::string string) {
    if (string.size() > kMaxLength) return Datum::Error(kTooLong);
    if (!Spend(string.size())) return Datum::Error(kTooMuchWork);
    return {.kind = Datum::kString, .string = &strings_.emplace_front(std::move(string))};
  }
  Datum Keep(std::vector<Datum> list) {
    if (list.size() > kMaxLength) return Datum::Error(kTooLong);
    if (!Spend(list.size())) return Datum::Error(kTooMuchWork);
    return {.kind = Datum::kList, .list = &lists_.emplace_front(std::move(list))};
  }

 private:
  std::forward_list<std::string> strings_;
  std::forward_list<std::vector<Datum>> lists_;
  size_t work_ = 0;
};

}  // namespace tuner::expr
