#include "common/expr/expression.h"

#include "common/base/error.h"
#include "common/expr/binder.h"
#include "common/expr/bounds.h"
#include "common/expr/functions.h"
#include "common/expr/parser.h"

namespace tuner {

namespace expr {

struct Source {
  std::string text;
  // Owns the tree's constants.
  Frame frame{{}};
  Node root;
};

}  // namespace expr

namespace {

using expr::Datum;
using expr::Frame;

[[noreturn]] void Fail(std::string_view text, std::string_view problem) {
  constexpr size_t kMaxQuoted = 200;
  // Cut at a space, which cannot be inside a character.
  if (text.size() > kMaxQuoted) {
    throw InputError("\"{}...\": {}", text.substr(0, text.rfind(' ', kMaxQuoted) + 1), problem);
  }
  throw InputError("\"{}\": {}", text, problem);
}

Value ToValue(Datum datum, const std::string& text) {
  switch (datum.kind) {
    case Datum::kInteger:
      return datum.integer;
    case Datum::kReal:
      return datum.real;
    case Datum::kString:
      return *datum.string;
    case Datum::kList:
      Fail(text, "one value is needed, not a list");
    default:
      Fail(text, datum.error);
  }
}

}  // namespace

Expression::Expression(std::string_view text, const Scope& scope) {
  auto source = std::make_shared<expr::Source>();
  source->text = text;
  try {
    source->root = expr::Parse(text, source->frame.arena);
    expr::Bind(source->root, scope, source->frame);
  } catch (const InputError& error) {
    Fail(text, error.what());
  }
  root_ = &source->root;
  source_ = std::move(source);
}

Value Expression::Evaluate(std::span<const Value> variables) const {
  Frame frame(variables);
  return ToValue(expr::Evaluate(*root_, frame), text());
}

int64_t Expression::EvaluateInteger(std::span<const Value> variables) const {
  Frame frame(variables);
  const Datum result = expr::Evaluate(*root_, frame);
  const Datum whole = result.failed() ? result : expr::Truncate(result);
  if (whole.failed()) Fail(text(), whole.error);
  if (whole.number() != result.number())
    Fail(text(), fmt::format("an integer is needed, not {}", result.real));
  return whole.integer;
}

double Expression::EvaluateNumber(std::span<const Value> variables) const {
  Frame frame(variables);
  const Datum result = expr::Evaluate(*root_, frame);
  if (!result.numeric()) Fail(text(), result.failed() ? result.error : expr::kNotANumber);
  return result.number();
}

std::vector<Value> Expression::EvaluateList(std::span<const Value> variables) const {
  Frame frame(variables);
  const Datum result = expr::Evaluate(*root_, frame);
  if (result.kind != Datum::kList) Fail(text(), result.failed() ? result.error : expr::kNotAList);
  std::vector<Value> values;
  for (const Datum element : *result.list) {
    if (element.kind == Datum::kString && !frame.arena.Spend(element.string->size()))
      Fail(text(), expr::kTooMuchWork);
    values.push_back(ToValue(element, text()));
  }
  return values;
}

bool Expression::Holds(std::span<const Value> variables) const {
  Frame frame(variables);
  return expr::Evaluate(*root_, frame).truth();
}

std::optional<double> Expression::TryNumber(std::span<const Value> variables) const {
  Frame frame(variables);
  const Datum result = expr::Evaluate(*root_, frame);
  return result.numeric() ? std::optional(result.number()) : std::nullopt;
}

bool Expression::MayHold(std::span<const Value> variables,
                         std::span<const Interval* const> open) const {
  Frame frame(variables);
  const Interval result = expr::Bound(*root_, frame, open);
  return result.low != 0 || result.high != 0;
}

std::vector<Expression> Expression::Conjuncts() const {
  if (root_->kind != expr::Node::kAnd) return {*this};
  std::vector<Expression> conjuncts;
  for (const expr::Node& child : root_->children) {
    Expression operand = *this;
    operand.root_ = &child;
    for (Expression& conjunct : operand.Conjuncts()) conjuncts.push_back(std::move(conjunct));
  }
  return conjuncts;
}

const std::string& Expression::text() const { return source_->text; }

const std::vector<int>& Expression::variables_used() const { return root_->variables; }

}  // namespace tuner
