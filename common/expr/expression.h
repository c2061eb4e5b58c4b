#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/expr/interval.h"
#include "common/expr/value.h"

namespace tuner {

namespace expr {
struct Node;
struct Source;
}  // namespace expr

// The names that an expression may use.
struct Scope {
  std::map<std::string, Value, std::less<>> constants;
  // Given at each evaluation, in this order.
  std::vector<std::string> variables;
  // Constants that are lists.
  std::map<std::string, std::vector<Value>, std::less<>> lists;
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

  // Whether the result is true. Where Evaluate would throw, it is not.
  bool Holds(std::span<const Value> variables) const;
  // Nothing where EvaluateNumber would throw.
  std::optional<double> TryNumber(std::span<const Value> variables) const;
  // False only if Holds is false however the open variables are set. A variable is open, and its
  // value is not read, where `open` has an interval for it rather than null.
  bool MayHold(std::span<const Value> variables, std::span<const Interval* const> open) const;
  // The operands of the outermost `and`s: this holds exactly where all of them do.
  std::vector<Expression> Conjuncts() const;

  const std::string& text() const;
  // Indices into the scope's variables, ascending.
  const std::vector<int>& variables_used() const;

 private:
  std::shared_ptr<const expr::Source> source_;
  const expr::Node* root_;
};

}  // namespace tuner
