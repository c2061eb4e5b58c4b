#pragma once

#include <span>
#include <string>
#include <vector>

#include "common/expr/datum.h"
#include "common/expr/operators.h"

namespace tuner::expr {

struct Function;
struct Frame;

inline constexpr int kMaxLoops = 8;

// One node of an expression's tree.
struct Node {
  enum Kind {
    kConstant,
    kVariable,
    // The variable of an enclosing `for`.
    kLocal,
    // One of the three above, until it is bound.
    kName,
    kBinary,
    kNot,
    kAnd,
    kOr,
    // Children: the condition, then the two results.
    kIf,
    kList,
    kCall,
    // Children: its kFor clauses and conditions in order, then the element.
    kComprehension,
    // Child: the list that it runs over.
    kFor,
  };

  Kind kind;
  std::vector<Node> children;
  Operator op{};
  Datum constant{};
  // Of a kVariable, kLocal or kFor.
  int slot = 0;
  // Of a kName, kCall or kFor.
  std::string name;
  const Function* function = nullptr;
  // The variables that it and its descendants read, ascending.
  std::vector<int> variables;
  Datum (*evaluate)(const Node&, Frame&) = nullptr;
  // Of the tree below, for the parser's limits.
  int height = 1;
  int size = 1;
};

// The state of one evaluation.
struct Frame {
  explicit Frame(std::span<const Value> values) : variables(values) {}

  std::span<const Value> variables;
  Arena arena;
  Datum locals[kMaxLoops];
};

// Sets `node.evaluate` for the node's kind.
void ChooseEvaluator(Node& node);

// The result may point into `frame`.
inline Datum Evaluate(const Node& node, Frame& frame) {
  if (node.kind == Node::kConstant) return node.constant;
  if (node.kind == Node::kVariable) return Datum::View(frame.variables[node.slot]);
  return node.evaluate(node, frame);
}

}  // namespace tuner::expr
