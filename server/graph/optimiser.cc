#include "server/graph/optimiser.h"

#include <algorithm>
#include <map>
#include <set>

#include "server/graph/evaluator.h"
#include "server/graph/rewriter.h"

namespace tuner::graph {
namespace {

using L = v1::Layer;

// (x - mean) / sqrt(mean((x - mean)^2) + epsilon), as files before opset 17 have it.
Ref RecogniseNormalization(const Ref& node) {
  if (!Is(node, L::OP_DIV) || !Is(node->inputs[1], L::OP_SQRT)) return nullptr;
  const Ref& centred = node->inputs[0];
  const auto sum = WithNumber(node->inputs[1]->inputs[0], L::OP_ADD);
  if (!sum || !Is(sum->first, L::OP_ROW_MEAN) || !Is(centred, L::OP_SUB)) return nullptr;
  const Ref& square = sum->first->inputs[0];
  const Ref& x = centred->inputs[0];
  const Ref& mean = centred->inputs[1];
  const bool matches = Is(square, L::OP_MUL) && square->inputs == Refs{centred, centred} &&
                       Is(mean, L::OP_ROW_MEAN) && mean->inputs[0] == x &&
                       mean->axes == sum->first->axes;
  return matches ? Rows(L::OP_NORMALIZE, x, mean->axes, sum->second) : nullptr;
}

Ref AbsorbPadding(const Ref& node) {
  if (node->kind != Kind::kConvolution) return nullptr;
  const Node& padded = *node->inputs[0];
  if (padded.kind != Kind::kPaste || padded.inputs.size() != 1 || padded.real != 0) return nullptr;
  const Ref& x = padded.inputs[0];
  if (x->shape[0] != padded.shape[0] || x->shape[1] != padded.shape[1]) return nullptr;
  std::vector<Window> windows = node->windows;
  for (int axis = 2; Window & window : windows) {
    window.pad_begin += padded.corners[0][axis];
    window.pad_end += padded.shape[axis] - x->shape[axis] - padded.corners[0][axis];
    ++axis;
  }
  return Convolve(x, node->inputs[1], windows, node->groups);
}

bool FollowsConvolution(Ref x) {
  while (x->kind == Kind::kElementwise || x->kind == Kind::kPool || x->kind == Kind::kPaste) {
    x = *std::ranges::max_element(x->inputs, {}, [](const Ref& input) { return input->count(); });
  }
  return x->kind == Kind::kConvolution;
}

// Images lie as NHWC. Where one is flattened for a product, the weights are put in that order too.
Ref FlattenChannelsLast(const Ref& node) {
  if (node->kind != Kind::kProduct || node->inputs[0]->kind != Kind::kReshape) return nullptr;
  const Ref& flat = node->inputs[0];
  const Ref& image = flat->inputs[0];
  const Ref& weights = node->inputs[1];
  if (image->rank() != 4 || flat->shape.back() != image->count() / image->shape[0] ||
      !weights->constant || weights->rank() != 2 || !FollowsConvolution(image)) {
    return nullptr;
  }
  Shape filters = image->shape;
  filters[0] = weights->shape[0];
  return Product(Reshape(Transpose(image, {0, 2, 3, 1}), flat->shape),
                 Reshape(Transpose(Reshape(weights, filters), {0, 2, 3, 1}), weights->shape));
}

// A gather reads memory. Casting what it picked, not its source, spares writing that source.
Ref CastAfterGather(const Ref& node) {
  if (node->kind != Kind::kGather) return nullptr;
  const Ref& source = node->inputs[0];
  const Ref& cast = KeepsOrder(*source) ? source->inputs[0] : source;
  if (!Is(cast, L::OP_CAST)) return nullptr;
  return Cast(Gather(Reshape(cast->inputs[0], source->shape), node->inputs[1], node->axes[0]),
              node->type);
}

Ref Recognise(const Ref& node, const Rewriter& rewriter) {
  for (const auto rule :
       {RecogniseNormalization, AbsorbPadding, FlattenChannelsLast, CastAfterGather}) {
    if (Ref better = rule(node)) return better;
  }
  return RecogniseAttention(node, rewriter);
}

// Three channels of fp16 are too narrow to load as a piece. The launch that makes the image NHWC
// adds a fourth.
Ref PadColours(const Ref& node, const Rewriter&) {
  if (node->kind != Kind::kConvolution || node->groups != 1 || node->inputs[0]->shape[1] != 3) {
    return nullptr;
  }
  Node padded = *node;
  for (int i = 0; i < 2; ++i) padded.inputs[i] = Pad(node->inputs[i], Shape(4), {0, 1, 0, 0}, 0);
  Label(padded.inputs[0], node->label + " (input)");
  return Make(std::move(padded));
}

Ref BehindReshapes(Ref x) {
  while (KeepsOrder(*x)) x = x->inputs[0];
  return x;
}

// The products by weights that an attention reads, if two or three of them have one input.
Refs ProjectionsOf(const Node& attention) {
  Refs products;
  for (int i = 2; i >= 0; --i) {
    Ref x = attention.inputs[i];
    while (IsView(*x)) x = x->inputs[0];
    if (x->kind != Kind::kProduct || x->constant || x->inputs.size() > 2 ||
        !x->inputs[1]->constant || x->inputs[1]->rank() != 2 ||
        x->activation != v1::Gemm::ACTIVATION_NONE || std::ranges::count(products, x) > 0) {
      continue;
    }
    if (products.empty() ||
        (BehindReshapes(x->inputs[0]) == BehindReshapes(products[0]->inputs[0]) &&
         x->inputs[1]->shape[1] == products[0]->inputs[1]->shape[1])) {
      products.insert(products.begin(), x);
    }
  }
  return products;
}

Ref Replaced(const Ref& view, const std::map<Ref, Ref>& replacements) {
  if (replacements.contains(view)) return replacements.at(view);
  if (!IsView(*view) || view->constant) return view;
  const Ref input = Replaced(view->inputs[0], replacements);
  return view->kind == Kind::kRemap ? Remap(input, view->shape, view->map)
                                    : Reshape(input, view->shape);
}

Ref MergeProjections(const Ref& node, const Rewriter& rewriter) {
  if (node->kind != Kind::kAttention) return nullptr;
  Refs products = ProjectionsOf(*node);
  std::erase_if(products, [&](const Ref& product) { return !rewriter.UsedOnce(product); });
  if (products.size() < 2) return nullptr;
  Refs weights;
  Refs biases;
  for (const Ref& p : products) {
    weights.push_back(p->inputs[1]);
    biases.push_back(p->bias ? p->bias : Expand(Scalar(0, p->type), {p->shape.back()}));
  }
  const Ref merged = Product(products[0]->inputs[0], Concatenate(weights, 0));
  merged->bias = Concatenate(biases, 0);
  merged->label = products[0]->label;

  std::map<Ref, Ref> slices;
  int64_t start = 0;
  for (const Ref& p : products) {
    if (p != products[0]) merged->label += " + " + p->label;
    slices[p] = Reshape(Slice(merged, merged->rank() - 1, start, p->shape.back()), p->shape);
    start += p->shape.back();
  }
  Node attention = *node;
  for (int i = 0; i < 3; ++i) attention.inputs[i] = Replaced(node->inputs[i], slices);
  return Make(std::move(attention));
}

}  // namespace

Refs Optimise(const Refs& outputs, bool half) {
  Refs nodes = Rewriter::Run(outputs, Recognise);
  nodes = Rewriter::Run(nodes, FuseIntoProduct);
  nodes = Rewriter::Run(nodes, MergeProjections);
  return Rewriter::Run(nodes, [&](const Ref& node, const Rewriter& rewriter) {
    return half || node->type == v1::DATA_TYPE_F16 ? PadColours(node, rewriter) : nullptr;
  });
}

}  // namespace tuner::graph
