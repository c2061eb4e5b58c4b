#include "common/expr/node.h"

#include <array>
#include <utility>

#include "common/expr/functions.h"

namespace tuner::expr {
namespace {

template <Operator kOp>
Datum Binary(const Node& node, Frame& frame) {
  const Datum a = Evaluate(node.children[0], frame);
  const Datum b = Evaluate(node.children[1], frame);
  if (a.kind == Datum::kInteger && b.kind == Datum::kInteger) [[likely]] {
    return ApplyToIntegers(kOp, a.integer, b.integer);
  }
  return Apply(kOp, a, b, frame.arena);
}

constexpr auto kBinaries = []<int... kOps>(std::integer_sequence<int, kOps...>) {
  return std::array{&Binary<static_cast<Operator>(kOps)>...};
}(std::make_integer_sequence<int, kOperatorCount>());

Datum Local(const Node& node, Frame& frame) { return frame.locals[node.slot]; }

Datum Not(const Node& node, Frame& frame) {
  const Datum operand = Evaluate(node.children[0], frame);
  return operand.failed() ? operand : Datum::Integer(!operand.truth());
}

template <bool kDecisive>
Datum ShortCircuit(const Node& node, Frame& frame) {
  const Datum first = Evaluate(node.children[0], frame);
  return first.failed() || first.truth() == kDecisive ? first : Evaluate(node.children[1], frame);
}

Datum If(const Node& node, Frame& frame) {
  const Datum condition = Evaluate(node.children[0], frame);
  return condition.failed() ? condition : Evaluate(node.children[condition.truth() ? 1 : 2], frame);
}

// Returns the first error, if there is one.
Datum EvaluateChildren(const Node& node, Frame& frame, std::span<Datum> results) {
  for (size_t i = 0; i < results.size(); ++i) {
    results[i] = Evaluate(node.children[i], frame);
    if (results[i].failed()) return results[i];
  }
  return {};
}

Datum List(const Node& node, Frame& frame) {
  std::vector<Datum> list(node.children.size());
  const Datum status = EvaluateChildren(node, frame, list);
  return status.failed() ? status : frame.arena.Keep(std::move(list));
}

Datum Call(const Node& node, Frame& frame) {
  const size_t count = node.children.size();
  std::array<Datum, 4> few;
  std::vector<Datum> many(count > few.size() ? count : 0);
  const std::span<Datum> arguments(many.empty() ? few.data() : many.data(), count);
  const Datum status = EvaluateChildren(node, frame, arguments);
  return status.failed() ? status : node.function->call(arguments, frame.arena);
}

// Runs `clauses`, of which the last is the element. Returns the first error, if there is one.
Datum Collect(std::span<const Node> clauses, Frame& frame, std::vector<Datum>& list) {
  const Node& clause = clauses.front();
  const Datum value = Evaluate(clause.kind == Node::kFor ? clause.children[0] : clause, frame);
  if (value.failed()) return value;
  if (clauses.size() == 1) {
    list.push_back(value);
    return list.size() > kMaxLength ? Datum::Error(kTooLong) : value;
  }
  if (clause.kind != Node::kFor)
    return value.truth() ? Collect(clauses.subspan(1), frame, list) : value;
  if (value.kind != Datum::kList) return Datum::Error(kNotAList);
  if (!frame.arena.Spend(value.list->size())) return Datum::Error(kTooMuchWork);
  for (const Datum element : *value.list) {
    frame.locals[clause.slot] = element;
    const Datum status = Collect(clauses.subspan(1), frame, list);
    if (status.failed()) return status;
  }
  return {};
}

Datum Comprehension(const Node& node, Frame& frame) {
  std::vector<Datum> list;
  const Datum status = Collect(node.children, frame, list);
  return status.failed() ? status : frame.arena.Keep(std::move(list));
}

}  // namespace

void ChooseEvaluator(Node& node) {
  switch (node.kind) {
    case Node::kLocal:
      node.evaluate = Local;
      break;
    case Node::kBinary:
      node.evaluate = kBinaries[static_cast<int>(node.op)];
      break;
    case Node::kNot:
      node.evaluate = Not;
      break;
    case Node::kAnd:
      node.evaluate = ShortCircuit<false>;
      break;
    case Node::kOr:
      node.evaluate = ShortCircuit<true>;
      break;
    case Node::kIf:
      node.evaluate = If;
      break;
    case Node::kList:
      node.evaluate = List;
      break;
    case Node::kCall:
      node.evaluate = Call;
      break;
    case Node::kComprehension:
      node.evaluate = Comprehension;
      break;
    default:
      break;
  }
}

}  // namespace tuner::expr
