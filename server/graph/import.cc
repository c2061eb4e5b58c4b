#include "server/graph/import.h"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "common/base/error.h"
#include "common/data/names.h"
#include "server/graph/evaluator.h"
#include "server/graph/onnx_inputs.h"
#include "server/graph/onnx_node.h"
#include "server/store/blob_store.h"

namespace tuner::graph {
namespace {

using onnx::NodeProto;

constexpr int64_t kOldestOpset = 7;
// Of nodes, and of all their inputs and outputs.
constexpr int kMostNodes = 100'000;
constexpr int64_t kMostEdges = 500'000;
constexpr int kMostPorts = 1000;
// Of the primitive nodes that they become.
constexpr size_t kMostPrimitives = 500'000;

const Importers& AllImporters() {
  static const Importers importers = [] {
    Importers all;
    for (const auto group : {ArithmeticImporters, ShapeImporters, IndexingImporters,
                             NetworkImporters, ReductionImporters}) {
      all.merge(group());
    }
    return all;
  }();
  return importers;
}

bool IsStandard(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

std::string OperatorOf(const NodeProto& node) {
  return IsStandard(node.domain()) ? node.op_type() : node.domain() + "." + node.op_type();
}

std::string NameOf(const NodeProto& node) {
  std::string name = Printable(node.name());
  if (name.empty() && node.output_size() > 0) name = Printable(node.output(0));
  return name.empty() ? "unnamed" : name;
}

int64_t OpsetOf(const onnx::ModelProto& model) {
  for (const auto& opset : model.opset_import()) {
    if (!IsStandard(opset.domain())) continue;
    if (opset.version() >= kOldestOpset) return opset.version();
    throw InputError(
        "the model has opset {}, and the oldest that is supported is {}; convert it "
        "with onnx.version_converter",
        opset.version(), kOldestOpset);
  }
  throw InputError("the model names no opset of ONNX's own operators");
}

void CheckSize(const onnx::GraphProto& graph) {
  int64_t edges = 0;
  for (const NodeProto& node : graph.node()) edges += node.input_size() + node.output_size();
  if (graph.node_size() > kMostNodes || edges > kMostEdges || graph.output_size() > kMostPorts) {
    throw InputError("the model is too large: the limits are {} nodes, {} edges and {} outputs",
                     kMostNodes, kMostEdges, kMostPorts);
  }
  if (graph.output_size() == 0) throw InputError("the model has no outputs");
}

// The nodes that the outputs need, each after those that it needs. Files are not always so ordered.
std::vector<const NodeProto*> NeededNodes(const onnx::GraphProto& graph) {
  std::unordered_map<std::string, const NodeProto*> makers;
  for (const NodeProto& node : graph.node()) {
    for (const std::string& name : node.output()) {
      if (!name.empty() && !makers.emplace(name, &node).second) {
        throw InputError("the model is damaged: \"{}\" is made twice", Printable(name));
      }
    }
  }
  std::vector<const NodeProto*> needed;
  std::unordered_map<const NodeProto*, bool> finished;
  std::vector<std::pair<const NodeProto*, int>> path;
  const auto visit = [&](const std::string& name) {
    if (!makers.contains(name)) return;
    const auto [state, is_new] = finished.emplace(makers.at(name), false);
    if (is_new) path.emplace_back(state->first, 0);
    if (!is_new && !state->second) {
      throw InputError("the model is damaged: \"{}\" is part of a cycle", NameOf(*state->first));
    }
  };
  for (const auto& output : graph.output()) {
    for (visit(output.name()); !path.empty();) {
      auto& [node, next] = path.back();
      if (next < node->input_size()) {
        visit(node->input(next++));
      } else {
        finished[node] = true;
        needed.push_back(node);
        path.pop_back();
      }
    }
  }
  return needed;
}

class Importer {
 public:
  Importer(const onnx::ModelProto& file, const BlobStore& blobs)
      : proto_(file.graph()), opset_(OpsetOf(file)), blobs_(blobs) {}

  Graph Run(const v1::Model& model) {
    Graph graph = {.inputs = ImportInputs(proto_, model, refusals_)};
    for (const auto& input : proto_.input()) values_[input.name()] = nullptr;
    for (const Ref& input : graph.inputs) values_[input->label] = input;
    for (const onnx::TensorProto& weights : proto_.initializer()) {
      values_.erase(weights.name());
      unread_[weights.name()] = &weights;
    }
    for (const NodeProto* node : NeededNodes(proto_)) {
      Try(OperatorOf(*node), NameOf(*node), [&] { ImportNode(*node); });
      if (primitives_ > kMostPrimitives) {
        throw InputError("the model is too large: it has over {} operations", kMostPrimitives);
      }
    }
    for (const auto& output : proto_.output()) {
      graph.output_names.push_back(Printable(output.name()));
      Try("output", output.name(), [&] { graph.outputs.push_back(Output(output.name())); });
    }
    refusals_.ThrowIfAny();
    return graph;
  }

 private:
  void Try(const std::string& kind, const std::string& name, const std::function<void()>& step) {
    try {
      step();
    } catch (const InputError& error) {
      refusals_.Add(kind, name, error.what());
    }
  }

  // Null if what makes it was refused.
  Ref Find(const std::string& name) {
    if (const auto spare = unsupported_.extract(name)) {
      refusals_.Add(OperatorOf(*spare.mapped()), NameOf(*spare.mapped()),
                    fmt::format("its output \"{}\" is not supported", name));
    }
    if (values_.contains(name)) return values_.at(name);
    if (!unread_.contains(name)) throw InputError("nothing makes \"{}\"", name);
    Ref& value = values_[name];
    Try("weights", name, [&] { value = ReadTensor(*unread_.at(name), blobs_); });
    if (value) value->label = Printable(name);
    return value;
  }

  void ImportNode(const NodeProto& proto) {
    for (const std::string& name : proto.output()) values_[name] = nullptr;
    const auto importer = AllImporters().find(OperatorOf(proto));
    if (importer == AllImporters().end()) throw InputError("the operator is not supported");
    Refs inputs;
    for (const std::string& name : proto.input()) {
      inputs.push_back(name.empty() ? nullptr : Find(name));
      if (!name.empty() && !inputs.back()) return;
    }
    OnnxNode node(proto, std::move(inputs), opset_, blobs_);
    const Refs outputs = importer->second(node).nodes;
    node.RefuseUnread();
    for (const Ref& output : outputs) {
      if (!output->constant) CheckType(*output);
      primitives_ += Sorted({output}, [](const Node& n) { return !n.label.empty(); }).size();
      Label(output, NameOf(proto));
    }
    for (size_t i = 0; const std::string& name : proto.output()) {
      if (i < outputs.size()) {
        values_[name] = outputs[i++];
      } else {
        unsupported_[name] = &proto;
      }
    }
  }

  Ref Output(const std::string& name) {
    Ref node = Find(name);
    if (node) CheckType(*node);
    if (node && node->count() == 0) throw InputError("an empty tensor is not supported here");
    return node;
  }

  static void CheckType(const Node& node) {
    if (!IsDeviceType(node.type)) throw InputError("the type {} is not supported", Name(node.type));
  }

  const onnx::GraphProto& proto_;
  const int64_t opset_;
  const BlobStore& blobs_;
  Refusals refusals_;
  size_t primitives_ = 0;
  std::unordered_map<std::string, Ref> values_;
  // Weights are read, and outputs refused, only if something uses them.
  std::unordered_map<std::string, const onnx::TensorProto*> unread_;
  std::unordered_map<std::string, const NodeProto*> unsupported_;
};

}  // namespace

Graph Import(const v1::Model& model, const BlobStore& blobs) {
  onnx::ModelProto file;
  if (!file.ParseFromString(ReadFile(blobs.Path(model.onnx()))) || !file.has_graph()) {
    throw InputError("the file is damaged, or is not an ONNX model");
  }
  CheckSize(file.graph());
  Graph graph = Importer(file, blobs).Run(model);
  if (graph.inputs.size() > kMostPorts)
    throw InputError("the model has over {} inputs", kMostPorts);
  Refs ends = graph.inputs;
  ends.insert(ends.end(), graph.outputs.begin(), graph.outputs.end());
  CheckAffordable(ends);
  return graph;
}

std::vector<std::string> SupportedOperators() {
  std::vector<std::string> names;
  for (const auto& [name, importer] : AllImporters()) names.push_back(name);
  return names;
}

}  // namespace tuner::graph
