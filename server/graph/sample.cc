#include "server/graph/sample.h"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <cmath>
#include <unordered_map>

#include "server/graph/evaluator.h"
#include "server/search/config.h"

namespace tuner::graph {
namespace {

using Limits = std::unordered_map<const Node*, int64_t>;

// For each integer tensor that an index is made of, the size of the shortest axis that it indexes.
Limits IndexLimits(const Graph& graph) {
  Limits limits;
  const auto limit = [&](const Ref& node, int64_t size) {
    if (IsReal(node->type) || node->type == v1::DATA_TYPE_BOOL) return;
    int64_t& known = limits.emplace(node.get(), size).first->second;
    known = std::min(known, size);
  };
  const Refs nodes = Sorted(graph.outputs, IsConstant);
  for (auto next = nodes.rbegin(); next != nodes.rend(); ++next) {
    const Node& node = **next;
    if (node.kind == Kind::kGather) limit(node.inputs[1], node.inputs[0]->shape[node.axes[0]]);
    if (!limits.contains(&node)) continue;
    int64_t size = limits.at(&node);
    for (const Ref& input : node.inputs) {
      const double number = NumberOf(input).value_or(0);
      if (number < 1 || number >= static_cast<double>(size)) continue;
      if (node.op == v1::Layer::OP_ADD) size -= static_cast<int64_t>(number);
      if (node.op == v1::Layer::OP_MUL) size /= static_cast<int64_t>(number);
    }
    for (const Ref& input : node.inputs) limit(input, size);
  }
  return limits;
}

Tensor Mask(const Node& input, Rng& rng) {
  Tensor mask = Tensor::Allocate(v1::DATA_TYPE_I64, input.shape);
  const int64_t length = input.shape.empty() ? 1 : input.shape.back();
  const std::span<int64_t> elements = mask.Elements<int64_t>();
  for (auto row = elements.begin(); row != elements.end(); row += length) {
    const auto dropped =
        static_cast<int64_t>(length == 1 ? 0 : 1 + RandomIndex(rng, length / 4 + 1));
    std::fill(std::fill_n(row, length - dropped, 1), row + length, 0);
  }
  return mask.Cast(input.type);
}

Tensor Draw(const Node& input, const Limits& limits, bool positive, Rng& rng) {
  const bool bytes = input.type == v1::DATA_TYPE_U8 || input.type == v1::DATA_TYPE_I8;
  const bool index = limits.contains(&input);
  if (boost::icontains(input.label, "mask") || !(index || bytes || IsReal(input.type))) {
    return Mask(input, rng);
  }
  Tensor tensor = Tensor::Allocate(input.type, input.shape);
  if (IsReal(input.type)) {
    for (float& element : tensor.Elements<float>()) {
      const float unit = static_cast<float>(rng() >> 40) * 0x1p-24F;
      element = positive ? 0.25F + unit / 2 : 2 * unit - 1;
    }
  } else {
    const int64_t values = index ? limits.at(&input) : 256;
    for (int64_t& element : tensor.Elements<int64_t>()) {
      element = static_cast<int64_t>(
          RandomIndex(rng, index && bytes ? std::min<int64_t>(values, 128) : values));
    }
  }
  return tensor.Cast(input.type);
}

Sample Try(const Graph& graph, bool positive) {
  const Limits limits = IndexLimits(graph);
  Rng rng(1);
  Sample sample;
  Feeds feeds;
  for (const Ref& input : graph.inputs) {
    feeds[input.get()] = sample.inputs.emplace_back(Draw(*input, limits, positive, rng));
  }
  sample.outputs = Evaluate(graph.outputs, feeds);
  return sample;
}

}  // namespace

bool IsFinite(const Tensor& tensor) {
  return !IsReal(tensor.type) ||
         std::ranges::all_of(tensor.Elements<float>(), [](float x) { return std::isfinite(x); });
}

Sample MakeSample(const Graph& graph) {
  Sample sample = Try(graph, false);
  // A model may take the root or the logarithm of an input.
  return std::ranges::all_of(sample.outputs, IsFinite) ? sample : Try(graph, true);
}

}  // namespace tuner::graph
