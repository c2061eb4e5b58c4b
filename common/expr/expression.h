#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/expr/value.h"

namespace tuner {

// The names that an expression may use.
struct Scope {
  std::map<std::string, Value, std::less<>> constants;
  // Given at each evaluation, in this order.
  std::vector<std::string> variables;
};

// An expression in a subset of Python. Copies are cheap, and evaluation is thread-safe.
// Errors are InputErrors that quote the text; the caller adds the file and line.
class Expression {
 public:
  // Throws on bad syntax and on a name that `scope` lacks.
  Expression(std::string_view text, const Scope& scope);

  // These throw where Python would, and on integer overflow.
  Value Evaluate(std::span<const Value> variables = {}) const;
  // Also accepts a real with no fraction, since `n / 4` is a real in Python.
  int64_t EvaluateInteger(std::span<const Value> variables = {}) const;
  double EvaluateNumber(std::span<const Value> variables = {}) const;
  std::vector<Value> EvaluateList(std::span<const Value> variables = {}) const;

  const std::string& text() const;
  // Indices into the scope's variables, ascending.
  const std::vector<int>& variables_used() const;
};

}  // namespace tuner
