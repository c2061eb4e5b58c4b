#include <initializer_list>
#include <utility>
#include <vector>

#include "server/layers/analysis.h"

namespace tuner::layers {
namespace {

using L = v1::Layer;

// Appends what `node` stands for. Its value is then the layer's last node.
void Append(L& layer, const L::Node& node) {
  const auto add = [&](L::Op op, std::initializer_list<uint32_t> operands, float real = 0) {
    L::Node& added = *layer.add_nodes();
    added.set_op(op);
    added.mutable_operands()->Add(operands.begin(), operands.end());
    added.set_real(real);
    return static_cast<uint32_t>(layer.nodes_size() - 1);
  };
  // One division then serves the whole row.
  const auto divide = [&](uint32_t x, uint32_t divisor) {
    add(L::OP_MUL, {x, add(L::OP_DIV, {add(L::OP_REAL, {}, 1), divisor})});
  };

  if (node.op() == L::OP_SOFTMAX || node.op() == L::OP_LOG_SOFTMAX) {
    const uint32_t x = node.operands(0);
    const uint32_t shifted = add(L::OP_SUB, {x, add(L::OP_ROW_MAX, {x})});
    const uint32_t weight = add(L::OP_EXP, {shifted});
    const uint32_t total = add(L::OP_ROW_SUM, {weight});
    if (node.op() == L::OP_SOFTMAX) return divide(weight, total);
    add(L::OP_SUB, {shifted, add(L::OP_LOG, {total})});
  } else if (node.op() == L::OP_NORMALIZE) {
    // In two passes, since a mean of squares less a squared mean cancels.
    const uint32_t x = node.operands(0);
    const uint32_t centred = add(L::OP_SUB, {x, add(L::OP_ROW_MEAN, {x})});
    const uint32_t variance = add(L::OP_ROW_MEAN, {add(L::OP_MUL, {centred, centred})});
    const uint32_t padded = add(L::OP_ADD, {variance, add(L::OP_REAL, {}, node.real())});
    divide(centred, add(L::OP_SQRT, {padded}));
  } else {
    *layer.add_nodes() = node;
  }
}

}  // namespace

Analysis InPrimitives(const Analysis& analysis) {
  L layer = analysis.layer;
  layer.clear_nodes();
  std::vector<uint32_t> moved;
  for (L::Node node : analysis.layer.nodes()) {
    for (uint32_t& operand : *node.mutable_operands()) operand = moved[operand];
    Append(layer, node);
    moved.push_back(layer.nodes_size() - 1);
  }
  for (L::Output& output : *layer.mutable_outputs()) output.set_node(moved[output.node()]);
  return Analysis(std::move(layer));
}

}  // namespace tuner::layers
