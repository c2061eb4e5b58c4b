// Moves what follows a convolution or a product into it: scales, biases, residuals and activations.
#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "server/graph/evaluator.h"
#include "server/graph/rewriter.h"

namespace tuner::graph {
namespace {

using L = v1::Layer;

constexpr size_t kLargestActivation = 16;

// A convolution, or a product by one matrix, that has no activation yet.
bool IsOpen(const Ref& x) {
  return !x->constant && x->activation == v1::Gemm::ACTIVATION_NONE &&
         (x->kind == Kind::kConvolution ||
          (x->kind == Kind::kProduct && x->inputs[1]->rank() == 2));
}

Ref Changed(const Ref& product, const std::function<void(Node&)>& change) {
  Node node = *product;
  change(node);
  return Make(std::move(node));
}

Ref FuseOperand(Op op, const Ref& product, const Ref& other) {
  const bool has_residual = product->inputs.size() > 2;
  const int channels = product->kind == Kind::kConvolution ? 1 : product->rank() - 1;
  const Ref vector = AlongAxis(other, product->shape, channels);
  if (!vector) {
    if (op != L::OP_ADD || has_residual || other->shape != product->shape) return nullptr;
    return Changed(product, [&](Node& node) { node.inputs.push_back(other); });
  }
  if (op == L::OP_ADD || op == L::OP_SUB) {
    return Changed(product, [&](Node& node) {
      node.bias = Binary(op, node.bias ? Operand(node.bias) : Operand(0.0), vector);
    });
  }
  const Ref& weights = product->inputs[1];
  if (has_residual || !weights->constant) return nullptr;
  // An infinite factor on each term would turn an infinite sum into NaN.
  const Tensor factors = Fold(op == L::OP_DIV ? 1 / vector : vector);
  const auto finite = [](float factor) { return std::isfinite(factor); };
  if (!std::ranges::all_of(factors.Elements<float>(), finite)) return nullptr;
  Shape filters(weights->rank(), 1);
  filters[0] = vector->count();
  return Changed(product, [&](Node& node) {
    node.inputs[1] = Binary(op, weights, Reshape(vector, filters));
    if (node.bias) node.bias = Binary(op, node.bias, vector);
  });
}

Ref FuseArithmetic(const Ref& node, const Rewriter& rewriter) {
  if (node->op < L::OP_ADD || node->op > L::OP_DIV) return nullptr;
  const bool commutes = node->op == L::OP_ADD || node->op == L::OP_MUL;
  for (int side = 0; side < (commutes ? 2 : 1); ++side) {
    const Ref& x = node->inputs[side];
    if (!IsOpen(x) || !rewriter.UsedOnce(x) || x->shape != node->shape) continue;
    if (Ref fused = FuseOperand(node->op, x, node->inputs[1 - side])) return fused;
  }
  return nullptr;
}

Ref WithActivation(const Ref& product, v1::Gemm::Activation activation) {
  return Changed(product, [&](Node& node) { node.activation = activation; });
}

Ref FuseRelu(const Ref& node, const Rewriter& rewriter) {
  const auto low = WithNumber(node, L::OP_MAX);
  if (low && low->second == 0 && IsOpen(low->first) && rewriter.UsedOnce(low->first)) {
    return WithActivation(low->first, v1::Gemm::ACTIVATION_RELU);
  }
  const auto high = WithNumber(node, L::OP_MIN);
  if (high && high->second == 6 && high->first->activation == v1::Gemm::ACTIVATION_RELU &&
      rewriter.UsedOnce(high->first)) {
    return WithActivation(high->first, v1::Gemm::ACTIVATION_RELU6);
  }
  return nullptr;
}

bool IsSmooth(const Node& node) {
  return !node.constant && ((node.op >= L::OP_ADD && node.op <= L::OP_DIV) ||
                            (node.op >= L::OP_ERF && node.op <= L::OP_SIGMOID));
}

// Numbers from -1e4 to 1e4, most of them where activations bend.
Ref Samples(v1::DataType type) {
  const Ref t = (Cast(Coordinates({201}, 0), type) - 100.3) / 20;
  return t + t * t * t * t * t * 3;
}

// Exporters order and group the factors of GELU in many ways. So a smooth formula of one product is
// known by its values, where it is within rounding of an activation.
Ref FuseSmoothActivation(const Ref& node, const Rewriter& rewriter) {
  if (!Is(node, L::OP_MUL) && !Is(node, L::OP_DIV)) return nullptr;
  size_t size = 0;
  const Refs formula =
      Sorted({node}, [&](const Node& n) { return !IsSmooth(n) || ++size > kLargestActivation; });
  if (size > kLargestActivation) return nullptr;

  Ref product;
  std::map<Ref, int> uses;
  std::map<Ref, Ref> sampled;
  for (const Ref& term : formula) {
    if (IsSmooth(*term)) {
      Refs operands;
      for (const Ref& input : term->inputs) {
        operands.push_back(sampled.at(input));
        if (!input->constant) ++uses[input];
      }
      sampled[term] = Apply(term->op, operands);
    } else if (const std::optional<double> number = NumberOf(term)) {
      sampled[term] = Scalar(*number, term->type);
    } else if (!product && IsOpen(term) && term->shape == node->shape) {
      product = term;
      sampled[term] = Samples(term->type);
    } else {
      return nullptr;
    }
  }
  if (!std::ranges::all_of(uses,
                           [&](const auto& u) { return rewriter.Uses(u.first) == u.second; })) {
    return nullptr;
  }
  // The two GELUs differ by up to 5e-4. A file in fp16 has rounded its constants to that.
  double least = node->type == v1::DATA_TYPE_F16 ? 1e-3 : 2e-6;
  Ref fused;
  const Ref& x = sampled.at(product);
  for (const auto activation :
       {v1::Gemm::ACTIVATION_GELU, v1::Gemm::ACTIVATION_GELU_TANH, v1::Gemm::ACTIVATION_SILU}) {
    const Ref errors = (sampled.at(node) - Activate(x, activation)) / Sqrt(x * x + 1);
    const double error = *NumberOf(Rows(L::OP_ROW_MAX, Apply(L::OP_ABS, {errors}), {0}));
    if (!(error < least)) continue;
    least = error;
    fused = WithActivation(product, activation);
  }
  return fused;
}

// A product by one matrix takes on any shape that keeps its rows, so that more can be fused.
Ref FuseReshape(const Ref& node, const Rewriter& rewriter) {
  if (!KeepsOrder(*node) || node->rank() == 0) return nullptr;
  const Ref& x = node->inputs[0];
  if (x->kind != Kind::kProduct || !IsOpen(x) || !rewriter.UsedOnce(x) || x->inputs.size() > 2 ||
      x->shape.back() != node->shape.back()) {
    return nullptr;
  }
  return Changed(x, [&](Node& product) { product.shape = node->shape; });
}

}  // namespace

Ref FuseIntoProduct(const Ref& node, const Rewriter& rewriter) {
  for (const auto rule : {FuseArithmetic, FuseRelu, FuseSmoothActivation, FuseReshape}) {
    if (Ref fused = rule(node, rewriter)) return fused;
  }
  return nullptr;
}

}  // namespace tuner::graph
