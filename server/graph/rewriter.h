// What the optimiser's passes share.
#pragma once

#include <functional>
#include <optional>
#include <unordered_map>
#include <utility>

#include "server/graph/operations.h"

namespace tuner::graph {

// Copies a graph node by node, and lets a rule replace each copy. A rule looks back from its node,
// at inputs that have been replaced already.
class Rewriter {
 public:
  // It returns null to keep the node.
  using Rule = std::function<Ref(const Ref& node, const Rewriter& rewriter)>;

  static Refs Run(const Refs& outputs, const Rule& rule);

  // How often the graph uses a node that a rule can see, counting its use as an output.
  int Uses(const Ref& node) const;
  bool UsedOnce(const Ref& node) const { return Uses(node) <= 1; }

 private:
  std::unordered_map<Ref, int> uses_;
};

inline bool Is(const Ref& node, Op op) { return node->op == op && !node->constant; }

// The other operand and the number, if `node` is `op` of something and one number. That number may
// come first only where the order does not matter.
std::optional<std::pair<Ref, double>> WithNumber(const Ref& node, Op op);

// `constant` as a vector, if it broadcasts to `shape` and changes only along `axis`. Otherwise
// null.
Ref AlongAxis(const Ref& constant, const Shape& shape, int axis);

// The rules, each of which has a file of its own.
Ref RecogniseAttention(const Ref& node, const Rewriter& rewriter);
Ref FuseIntoProduct(const Ref& node, const Rewriter& rewriter);

}  // namespace tuner::graph
