// Convolutions and products as the built-in operators.
#include <algorithm>
#include <cstdlib>
#include <utility>

#include "server/graph/operations.h"
#include "server/graph/planner.h"
#include "server/graph/rewriter.h"
#include "server/operators/convolution.h"
#include "server/operators/gemm.h"

namespace tuner::graph {
namespace {

using L = v1::Layer;

const Axes& ChannelsLast() {
  static const Axes order = {0, 2, 3, 1};
  return order;
}

// relu(scale * x + shift), as a convolution that follows reads it.
struct Normalized {
  Ref node;
  Ref scale;
  Ref shift;
};

std::optional<Normalized> FindNormalized(Planner& planner, const Ref& x) {
  // The user of `node` that is `op` of it and a constant for each channel, and that constant.
  const auto follow = [&](const Ref& node, Op op) -> std::pair<Ref, Ref> {
    for (const Ref& user : planner.Users(node)) {
      if (!Is(user, op) || user->shape != x->shape) continue;
      const Ref& other = user->inputs[user->inputs[0] == node ? 1 : 0];
      if (Ref vector = AlongAxis(other, x->shape, 1)) return {user, vector};
    }
    return {};
  };
  const auto [scaled, scale] = follow(x, L::OP_MUL);
  if (!scaled) return std::nullopt;
  const auto [shifted, shift] = follow(scaled, L::OP_ADD);
  if (!shifted) return std::nullopt;
  for (const Ref& relu : planner.Users(shifted)) {
    const auto floor = WithNumber(relu, L::OP_MAX);
    const auto convolves = [](const Ref& user) { return user->kind == Kind::kConvolution; };
    if (floor && floor->second == 0 && std::ranges::any_of(planner.Users(relu), convolves)) {
      return Normalized{relu, scale, shift};
    }
  }
  return std::nullopt;
}

// Lays `node` out as `batch` matrices of `rows` by `columns` that a GEMM can read, and returns
// their buffer. For B, the GEMM's rows are these columns.
int AsMatrices(Planner& planner, const Ref& node, const Shape& sizes, bool is_b,
               v1::Gemm::Matrix& matrix) {
  const v1::DataType type = planner.InnerType(*node);
  const int64_t rows = sizes[1];
  const int64_t columns = sizes[2];
  const std::optional<Place> place = planner.Find(node);
  std::optional<Shape> strides;
  if (place && place->view.offset == 0 && planner.buffer(place->buffer).type == type) {
    strides = ReshapedStrides(node->shape, place->view.strides, sizes);
  }
  if (strides && (*strides)[0] >= 0) {
    for (const bool by_rows : {true, false}) {
      const int64_t lines = by_rows ? rows : columns;
      const int64_t length = by_rows ? columns : rows;
      const int64_t leading = lines == 1 ? length : (*strides)[by_rows ? 1 : 2];
      if ((length != 1 && (*strides)[by_rows ? 2 : 1] != 1) || leading < length) continue;
      matrix.set_column_major(by_rows == is_b);
      if (leading != length) matrix.set_leading(leading);
      if (sizes[0] > 1 && (*strides)[0] != lines * leading) matrix.set_batch_stride((*strides)[0]);
      return place->buffer;
    }
  }
  matrix.set_column_major(is_b);
  return planner.Dense(node, type);
}

}  // namespace

void WriteConvolution(Planner& planner, const Ref& node) {
  const Ref& input = node->inputs[0];
  const Ref& weights = node->inputs[1];
  const Window& down = node->windows[0];
  const Window& across = node->windows[1];
  const v1::DataType type = planner.InnerType(*node);
  const std::optional<Normalized> normalized = FindNormalized(planner, node);

  v1::Work work;
  v1::Convolution& c = *work.mutable_convolution();
  c.set_type(type);
  c.set_batch(input->shape[0]);
  c.set_in_channels(input->shape[1]);
  c.set_height(input->shape[2]);
  c.set_width(input->shape[3]);
  c.set_out_channels(node->shape[1]);
  c.set_filter_height(down.size);
  c.set_filter_width(across.size);
  c.set_pad_height(down.pad_begin);
  c.set_pad_width(across.pad_begin);
  if (down.pad_end != down.pad_begin) c.set_pad_bottom(down.pad_end);
  if (across.pad_end != across.pad_begin) c.set_pad_right(across.pad_end);
  c.set_stride_height(down.stride);
  c.set_stride_width(across.stride);
  c.set_dilation_height(down.dilation);
  c.set_dilation_width(across.dilation);
  if (node->groups > 1) c.set_groups(node->groups);
  c.set_bias(node->bias != nullptr);
  c.set_residual(node->inputs.size() > 2);
  c.set_activation(node->activation);
  c.set_normalized(normalized.has_value());
  ValidateConvolution(c);

  Plan::Step step = {.label = node->label, .changing_weights = !weights->constant};
  step.bindings["input"] = planner.Dense(input, ChannelsLast(), type);
  step.bindings["weights"] = planner.Dense(weights, ChannelsLast(), type);
  if (c.bias()) step.bindings["bias"] = planner.Dense(node->bias, type);
  if (c.residual())
    step.bindings["residual"] = planner.Dense(node->inputs[2], ChannelsLast(), type);
  if (normalized) {
    step.bindings["scale"] = planner.Dense(normalized->scale, type);
    step.bindings["shift"] = planner.Dense(normalized->shift, type);
    step.bindings["normalized"] = planner.Allocate(normalized->node, ChannelsLast(), type).buffer;
  }
  step.bindings["output"] = planner.Allocate(node, ChannelsLast(), type).buffer;
  planner.AddStep(std::move(work), std::move(step));
}

void WriteProduct(Planner& planner, const Ref& node) {
  const Ref& b = node->inputs[1];
  const int64_t k = b->shape.back();
  const int64_t n = node->shape.back();
  const int64_t batch = b->count() / (n * k);
  const int64_t m = node->count() / (batch * n);
  const bool has_residual = node->inputs.size() > 2;
  // C has the type of D.
  const v1::DataType type = has_residual ? planner.InnerType(*node) : planner.StoredType(node);

  v1::Work work;
  v1::Gemm& g = *work.mutable_gemm();
  g.set_type(planner.InnerType(*node));
  g.set_output_type(type);
  g.set_m(m);
  g.set_n(n);
  g.set_k(k);
  if (batch > 1) g.set_batch(batch);
  if (has_residual) g.set_beta(1);
  if (node->bias) g.set_bias(v1::Gemm::BIAS_COLUMNS);
  g.set_activation(node->activation);
  g.set_constant_b(b->constant);

  Plan::Step step = {.label = node->label};
  step.bindings["a"] = AsMatrices(planner, node->inputs[0], {batch, m, k}, false, *g.mutable_a());
  step.bindings["b"] = AsMatrices(planner, b, {batch, n, k}, true, *g.mutable_b());
  ValidateGemm(g);
  if (has_residual) step.bindings["c"] = planner.Dense(node->inputs[2], type);
  if (node->bias) step.bindings["bias"] = planner.Dense(node->bias, type);
  step.bindings["d"] = planner.Allocate(node, AxesFrom(0, node->rank()), type).buffer;
  planner.AddStep(std::move(work), std::move(step));
}

}  // namespace tuner::graph
