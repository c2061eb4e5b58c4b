// ONNX's element-wise operators.
#include <limits>
#include <utility>

#include "common/base/error.h"
#include "server/graph/evaluator.h"
#include "server/graph/onnx_node.h"

namespace tuner::graph {
namespace {

using L = v1::Layer;

Ref Exp(const Ref& x) { return Apply(L::OP_EXP, {x}); }
Ref Abs(const Ref& x) { return Apply(L::OP_ABS, {x}); }
Ref Leaky(const Ref& x, const Operand& slope) { return Select(Less(x, 0), x * slope, x); }
Ref Elu(const Ref& x, double alpha) { return Select(Less(x, 0), (Exp(x) - 1) * alpha, x); }
Ref HardSigmoid(const Ref& x, double alpha, double beta) {
  return Min(Max(x * alpha + beta, 0), 1);
}

// In a form whose exponential cannot overflow.
Ref Softplus(const Ref& x) { return Max(x, 0) + Apply(L::OP_LOG, {Exp(0 - Abs(x)) + 1}); }

Ref Combine(Op op, const Refs& operands) {
  Ref result;
  for (const Ref& operand : operands) result = result ? Binary(op, result, operand) : operand;
  return result;
}

Ref Clip(OnnxNode& n) {
  Ref x = n[0];
  if (n.HasAttribute("min")) x = Max(x, n.Float("min"));
  if (n.Has(1)) x = Max(x, n[1]);
  if (n.HasAttribute("max")) x = Min(x, n.Float("max"));
  return n.Has(2) ? Min(x, n[2]) : x;
}

Ref Pow(OnnxNode& n) {
  const Ref& x = n[0];
  const std::optional<double> power = n[1]->count() == 1 ? NumberOf(n[1]) : std::nullopt;
  if (power == 2 || power == 3) return Expand(power == 2 ? x * x : x * x * x, n[1]->shape);
  const v1::DataType common = IsReal(x->type) || !IsReal(n[1]->type) ? x->type : n[1]->type;
  return Cast(Binary(L::OP_POW, Cast(x, common), Cast(n[1], common)), x->type);
}

Ref Mod(OnnxNode& n) {
  if (IsReal(n[0]->type)) throw InputError("only integers are supported");
  Ref rest = n[0] - n[0] / n[1] * n[1];
  if (n.Int("fmod", 0) != 0) return rest;
  const Ref keep = Binary(L::OP_OR, Equal(rest, 0), Equal(Less(rest, 0), Less(n[1], 0)));
  return Select(keep, rest, rest + n[1]);
}

Ref IsInf(OnnxNode& n) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Ref never = Less(n[0], n[0]);
  return Binary(L::OP_OR, n.Int("detect_positive", 1) != 0 ? Equal(n[0], kInfinity) : never,
                n.Int("detect_negative", 1) != 0 ? Equal(n[0], -kInfinity) : never);
}

Ref Gelu(OnnxNode& n) {
  const bool by_tanh = n.Text("approximate", "none") == "tanh";
  return Activate(n[0], by_tanh ? v1::Gemm::ACTIVATION_GELU_TANH : v1::Gemm::ACTIVATION_GELU);
}

Ref CastTo(OnnxNode& n, v1::DataType type) {
  // These are for fp8.
  n.Ignore("saturate");
  n.Ignore("round_mode");
  return Cast(n[0], type);
}

Refs Dropout(OnnxNode& n) {
  if (n.Has(2) && n.KnownNumber(2) != 0) throw InputError("training mode is not supported");
  n.Ignore("ratio");
  n.Ignore("seed");
  return {n[0], Expand(Scalar(1, n.opset() < 10 ? n[0]->type : v1::DATA_TYPE_BOOL), n[0]->shape)};
}

}  // namespace

Importers ArithmeticImporters() {
  Importers all = {
      {"Cast", [](OnnxNode& n) { return CastTo(n, TypeOf(n.Int("to"))); }},
      {"CastLike", [](OnnxNode& n) { return CastTo(n, n[1]->type); }},
      {"Clip", Clip},
      {"Dropout", Dropout},
      {"Elu", [](OnnxNode& n) { return Elu(n[0], n.Float("alpha", 1)); }},
      {"Gelu", Gelu},
      {"Greater", [](OnnxNode& n) { return Less(n[1], n[0]); }},
      {"GreaterOrEqual", [](OnnxNode& n) { return Binary(L::OP_LESS_EQUAL, n[1], n[0]); }},
      {"HardSigmoid",
       [](OnnxNode& n) { return HardSigmoid(n[0], n.Float("alpha", 0.2), n.Float("beta", 0.5)); }},
      {"HardSwish", [](OnnxNode& n) { return n[0] * HardSigmoid(n[0], 1.0 / 6, 0.5); }},
      {"Identity", [](OnnxNode& n) { return n[0]; }},
      {"IsInf", IsInf},
      {"IsNaN", [](OnnxNode& n) { return Not(Equal(n[0], n[0])); }},
      {"LeakyRelu", [](OnnxNode& n) { return Leaky(n[0], n.Float("alpha", 0.01)); }},
      {"Max", [](OnnxNode& n) { return Combine(L::OP_MAX, n.Inputs()); }},
      {"Mean", [](OnnxNode& n) { return Combine(L::OP_ADD, n.Inputs()) / n.input_count(); }},
      {"Min", [](OnnxNode& n) { return Combine(L::OP_MIN, n.Inputs()); }},
      {"Mish", [](OnnxNode& n) { return n[0] * Apply(L::OP_TANH, {Softplus(n[0])}); }},
      {"Mod", Mod},
      {"PRelu", [](OnnxNode& n) { return Leaky(n[0], n[1]); }},
      {"Pow", Pow},
      {"Reciprocal", [](OnnxNode& n) { return 1 / n[0]; }},
      {"Relu", [](OnnxNode& n) { return Activate(n[0], v1::Gemm::ACTIVATION_RELU); }},
      {"Selu",
       [](OnnxNode& n) {
         return Elu(n[0], n.Float("alpha", 1.67326319)) * n.Float("gamma", 1.05070102);
       }},
      {"Sign",
       [](OnnxNode& n) {
         return Cast(Less(0, n[0]), n[0]->type) - Cast(Less(n[0], 0), n[0]->type);
       }},
      {"Softplus", [](OnnxNode& n) { return Softplus(n[0]); }},
      {"Softsign", [](OnnxNode& n) { return n[0] / (Abs(n[0]) + 1); }},
      {"Sum", [](OnnxNode& n) { return Combine(L::OP_ADD, n.Inputs()); }},
      {"Swish",
       [](OnnxNode& n) { return n[0] * Apply(L::OP_SIGMOID, {n[0] * n.Float("alpha", 1)}); }},
      {"Where", [](OnnxNode& n) { return Select(n[0], n[1], n[2]); }},
      {"Xor", [](OnnxNode& n) { return Not(Equal(n[0], n[1])); }},
  };
  using Names = std::map<std::string, Op>;
  for (const auto& [name, op] : Names{{"Abs", L::OP_ABS},
                                      {"Ceil", L::OP_CEIL},
                                      {"Cos", L::OP_COS},
                                      {"Erf", L::OP_ERF},
                                      {"Exp", L::OP_EXP},
                                      {"Floor", L::OP_FLOOR},
                                      {"Log", L::OP_LOG},
                                      {"Neg", L::OP_NEG},
                                      {"Not", L::OP_NOT},
                                      {"Sigmoid", L::OP_SIGMOID},
                                      {"Sin", L::OP_SIN},
                                      {"Sqrt", L::OP_SQRT},
                                      {"Tanh", L::OP_TANH}}) {
    all[name] = [op = op](OnnxNode& n) { return Apply(op, {n[0]}); };
  }
  for (const auto& [name, op] : Names{{"Add", L::OP_ADD},
                                      {"And", L::OP_AND},
                                      {"Div", L::OP_DIV},
                                      {"Equal", L::OP_EQUAL},
                                      {"Less", L::OP_LESS},
                                      {"LessOrEqual", L::OP_LESS_EQUAL},
                                      {"Mul", L::OP_MUL},
                                      {"Or", L::OP_OR},
                                      {"Sub", L::OP_SUB}}) {
    all[name] = [op = op](OnnxNode& n) { return Binary(op, n[0], n[1]); };
  }
  return all;
}

}  // namespace tuner::graph
