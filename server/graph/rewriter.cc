#include "server/graph/rewriter.h"

#include "server/graph/evaluator.h"

namespace tuner::graph {

Refs Rewriter::Run(const Refs& outputs, const Rule& rule) {
  const Refs nodes = Sorted(outputs, IsConstant);
  std::unordered_map<Ref, int> uses;
  for (const Ref& output : outputs) ++uses[output];
  for (const Ref& node : nodes) {
    if (node->constant) continue;
    for (const Ref& input : node->inputs) ++uses[input];
  }

  Rewriter rewriter;
  std::unordered_map<Ref, Ref> copies;
  for (const Ref& node : nodes) {
    Ref& copy = copies[node] = node;
    if (!node->constant && node->kind != Kind::kInput) {
      Node changed = *node;
      for (Ref& input : changed.inputs) input = copies.at(input);
      copy = node->kind == Kind::kRemap ? Remap(changed.inputs[0], node->shape, node->map)
                                        : Make(std::move(changed));
      if (Ref better = rule(copy, rewriter)) copy = std::move(better);
      Label(copy, node->label);
    }
    rewriter.uses_[copy] += uses.at(node);
  }
  Refs results;
  for (const Ref& output : outputs) results.push_back(copies.at(output));
  return results;
}

int Rewriter::Uses(const Ref& node) const { return uses_.contains(node) ? uses_.at(node) : 1; }

std::optional<std::pair<Ref, double>> WithNumber(const Ref& node, Op op) {
  if (!Is(node, op)) return std::nullopt;
  const bool commutes = op != v1::Layer::OP_SUB && op != v1::Layer::OP_DIV;
  for (int side = 1; side >= (commutes ? 0 : 1); --side) {
    const Ref& other = node->inputs[1 - side];
    const std::optional<double> number = NumberOf(node->inputs[side]);
    if (number && other->shape == node->shape) return std::pair(other, *number);
  }
  return std::nullopt;
}

Ref AlongAxis(const Ref& constant, const Shape& shape, int axis) {
  if (!constant->constant || constant->shape.size() > shape.size()) return nullptr;
  Shape line(shape.size(), 1);
  line[axis] = shape[axis];
  const Ref aligned = WithRank(constant, shape.size());
  if (aligned->count() != 1 && aligned->shape != line) return nullptr;
  return Reshape(Expand(aligned, line), {shape[axis]});
}

}  // namespace tuner::graph
