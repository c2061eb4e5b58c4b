#include "server/graph/onnx_inputs.h"

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <map>
#include <set>

#include "common/base/error.h"
#include "common/data/names.h"
#include "server/graph/onnx_node.h"

namespace tuner::graph {
namespace {

using Input = onnx::ValueInfoProto;
using Sizes = std::map<std::string, int64_t>;

const auto& Dimensions(const Input& input) { return input.type().tensor_type().shape().dim(); }

// A name that stands for a size in one input stands for the same in the others.
void LearnSymbols(const Input& input, const Shape& given, Sizes& symbols) {
  if (Dimensions(input).size() != std::ssize(given)) return;
  for (size_t i = 0; const auto& dimension : Dimensions(input)) {
    if (!dimension.dim_param().empty()) symbols.emplace(dimension.dim_param(), given[i]);
    ++i;
  }
}

Shape DeclaredShape(const Input& input, const Sizes& symbols) {
  Shape shape;
  std::vector<std::string> words;
  for (const auto& dimension : Dimensions(input)) {
    const std::string& symbol = dimension.dim_param();
    shape.push_back(symbols.contains(symbol) ? symbols.at(symbol) : dimension.dim_value());
    words.push_back(shape.back() > 0 ? fmt::to_string(shape.back())
                    : symbol.empty() ? "?"
                                     : symbol);
  }
  const auto is_zero = [](const auto& size) {
    return size.has_dim_value() && size.dim_value() == 0;
  };
  const char* fault = std::ranges::any_of(Dimensions(input), is_zero) ? "empty" : "open";
  if (!input.type().tensor_type().has_shape()) words = {"..."};
  if (words.size() != shape.size() || std::ranges::any_of(shape, [](int64_t n) { return n < 1; })) {
    throw InputError("its shape is {}; give it in numbers with --input-shapes \"{}:[{}]\"", fault,
                     input.name(), fmt::join(words, ","));
  }
  return shape;
}

Ref ImportInput(const Input& input, const Shape* given, const Sizes& symbols) {
  if (!input.type().has_tensor_type()) throw InputError("only tensors are supported");
  const v1::DataType type = TypeOf(input.type().tensor_type().elem_type());
  if (!IsDeviceType(type)) throw InputError("the type {} is not supported", Name(type));
  if (given != nullptr && input.type().tensor_type().has_shape() &&
      Dimensions(input).size() != std::ssize(*given)) {
    throw InputError("it has {} axes, and --input-shapes gives {}", Dimensions(input).size(),
                     ShapeText(*given));
  }
  Ref node = Make({.type = type,
                   .shape = given != nullptr ? *given : DeclaredShape(input, symbols),
                   .label = input.name()});
  if (node->count() == 0) throw InputError("its shape {} is empty", ShapeText(node->shape));
  return node;
}

}  // namespace

Refs ImportInputs(const onnx::GraphProto& graph, const v1::Model& model, Refusals& refusals) {
  std::set<std::string> taken;
  for (const onnx::TensorProto& weights : graph.initializer()) taken.insert(weights.name());
  std::map<std::string, Shape> given;
  for (const auto& shape : model.input_shapes()) {
    given[shape.input()] = {shape.sizes().begin(), shape.sizes().end()};
  }

  std::vector<const Input*> inputs;
  std::set<std::string> names;
  Sizes symbols;
  for (const Input& input : graph.input()) {
    if (!taken.insert(input.name()).second) continue;
    inputs.push_back(&input);
    names.insert(input.name());
    if (given.contains(input.name())) LearnSymbols(input, given.at(input.name()), symbols);
  }
  for (const auto& [name, shape] : given) {
    if (names.contains(name)) continue;
    refusals.Add("--input-shapes", name,
                 fmt::format("there is no such input; the model has {}", fmt::join(names, ", ")));
  }

  Refs nodes;
  for (const Input* input : inputs) {
    try {
      if (Printable(input->name()) != input->name()) throw InputError("its name is not plain text");
      const auto shape = given.find(input->name());
      nodes.push_back(
          ImportInput(*input, shape == given.end() ? nullptr : &shape->second, symbols));
    } catch (const InputError& error) {
      refusals.Add("input", input->name(), error.what());
    }
  }
  return nodes;
}

}  // namespace tuner::graph
