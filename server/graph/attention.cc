// Recognises softmax(scale * Q K' + mask) V, in the ways that exporters spell it.
#include <cmath>

#include "server/graph/evaluator.h"
#include "server/graph/rewriter.h"

namespace tuner::graph {
namespace {

using L = v1::Layer;

// As layer.proto has it.
constexpr int64_t kWidestHead = 256;
// Any score that is added to a number below this leaves it as it is.
constexpr double kMasking = -1e20;
constexpr int kLongestChain = 6;

// Looks behind multiplications and divisions by a number, which it gathers in `scale`.
Ref Unscaled(Ref x, double& scale) {
  for (int i = 0; i < kLongestChain; ++i) {
    // Keys may be scaled after they were transposed, and the product transposes them back.
    const bool view = x->kind == Kind::kRemap;
    const Ref source = view ? x->inputs[0] : x;
    const auto times = WithNumber(source, L::OP_MUL);
    const auto over = WithNumber(source, L::OP_DIV);
    if (!times && !over) break;
    scale = times ? scale * times->second : scale / over->second;
    const Ref& rest = times ? times->first : over->first;
    x = view ? Remap(rest, x->shape, x->map) : rest;
  }
  return x;
}

// `scale` * `product` + `mask`.
struct Scores {
  void AddMask(const Ref& more) { mask = mask ? mask + more : more; }

  Ref product;
  double scale = 1;
  Ref mask;
};

std::optional<Scores> MatchScores(const Ref& x, const Rewriter& rewriter, int chain = 0) {
  if (x->constant || !rewriter.UsedOnce(x) || chain > kLongestChain) return std::nullopt;
  if (x->kind == Kind::kProduct) return Scores{x};
  const auto behind = [&](const Ref& input) {
    return input->shape == x->shape ? MatchScores(input, rewriter, chain + 1) : std::nullopt;
  };
  double scale = 1;
  if (const Ref rest = Unscaled(x, scale); rest != x) {
    std::optional<Scores> scores = behind(rest);
    if (!scores || scores->mask) return std::nullopt;
    scores->scale *= scale;
    return scores;
  }
  for (int side = 0; side < 2; ++side) {
    if (Is(x, L::OP_ADD)) {
      std::optional<Scores> scores = behind(x->inputs[side]);
      if (!scores) continue;
      scores->AddMask(x->inputs[1 - side]);
      return scores;
    }
    if (Is(x, L::OP_SELECT) && NumberOf(x->inputs[2 - side]).value_or(0) < kMasking) {
      std::optional<Scores> scores = behind(x->inputs[1 + side]);
      if (!scores) continue;
      Refs operands = x->inputs;
      operands[1 + side] = scores->mask ? scores->mask : Scalar(0, x->type);
      scores->mask = Apply(L::OP_SELECT, operands);
      return scores;
    }
  }
  return std::nullopt;
}

// PyTorch puts zeros for the NaN of a row that is wholly masked, as the fused kernel does.
Ref WithoutNanGuard(const Ref& x, const Rewriter& rewriter) {
  if (!Is(x, L::OP_SELECT) || NumberOf(x->inputs[1]) != 0 || !Is(x->inputs[0], L::OP_NOT))
    return {};
  const Ref& guarded = x->inputs[2];
  const Ref& test = x->inputs[0]->inputs[0];
  const bool matches = Is(test, L::OP_EQUAL) && test->inputs == Refs{guarded, guarded};
  return matches && guarded->shape == x->shape && rewriter.Uses(guarded) == 3 ? guarded : nullptr;
}

}  // namespace

Ref RecogniseAttention(const Ref& node, const Rewriter& rewriter) {
  if (node->kind != Kind::kProduct || node->rank() > 4) return nullptr;
  Ref softmax = node->inputs[0];
  if (!rewriter.UsedOnce(softmax)) return nullptr;
  if (Ref guarded = WithoutNanGuard(softmax, rewriter)) softmax = std::move(guarded);
  if (!Is(softmax, L::OP_SOFTMAX) || softmax->axes != Axes{node->rank() - 1}) return nullptr;
  std::optional<Scores> scores = MatchScores(softmax->inputs[0], rewriter);
  if (!scores) return nullptr;

  const Ref q = WithRank(Unscaled(scores->product->inputs[0], scores->scale), 4);
  const auto for_each_head = [&](const Ref& x) {
    return Expand(x, {q->shape[0], q->shape[1], 1, 1});
  };
  const Ref k = for_each_head(Unscaled(scores->product->inputs[1], scores->scale));
  const Ref v = for_each_head(SwapLastAxes(node->inputs[1]));
  if (q->shape[3] > kWidestHead || v->shape[3] > kWidestHead ||
      !std::isfinite(static_cast<float>(scores->scale))) {
    return nullptr;
  }
  Node attention = {.kind = Kind::kAttention,
                    .type = node->type,
                    .shape = WithRank(node, 4)->shape,
                    .inputs = {q, k, v},
                    .real = scores->scale,
                    .label = softmax->label};
  if (scores->mask) attention.inputs.push_back(scores->mask);
  return Reshape(Make(std::move(attention)), node->shape);
}

}  // namespace tuner::graph
