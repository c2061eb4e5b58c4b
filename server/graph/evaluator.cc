#include "server/graph/evaluator.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "common/base/error.h"
#include "server/graph/host_kernels.h"

namespace tuner::graph {
namespace {

constexpr int64_t kLargestKept = 256;
constexpr double kGibibyte = 1 << 30;
constexpr double kMostBytes = 8 * kGibibyte;
// In multiply-adds of a product: some minutes of a large host.
constexpr double kMostWork = 2e13;
// A small constant may be folded while a job is being submitted, so it gets about a second.
constexpr double kMostSmallWork = 3e10;
constexpr int64_t kLargestSmall = 4096;
// What one element of any other operator costs, in the same.
constexpr double kElementWork = 30;

bool IsKnown(const Node& node) { return node.data.has_value(); }

// The nodes to evaluate in order, and how many times each is used.
struct Schedule {
  explicit Schedule(const Refs& wanted) : nodes(Sorted(wanted, IsKnown)) {
    for (const Ref& node : wanted) ++uses[node.get()];
    for (const Ref& node : nodes) {
      for (const Ref& input : InputsOf(*node)) ++uses[input.get()];
    }
  }
  static Refs InputsOf(const Node& node) { return IsKnown(node) ? Refs() : node.inputs; }

  Refs nodes;
  std::unordered_map<const Node*, int> uses;
};

double WorkOf(const Node& node) {
  const auto count = static_cast<double>(node.count());
  if (node.kind == Kind::kProduct) return count * node.inputs[1]->shape.back();
  double work = count * kElementWork;
  for (const Window& window : node.windows) work *= window.size;
  if (node.kind == Kind::kConvolution) {
    work *= node.inputs[1]->shape[1] * (1 / kElementWork + 1.0 * node.groups / node.shape[1]);
  }
  return node.kind == Kind::kRows ? node.inputs[0]->count() * kElementWork : work;
}

Tensor Compute(const Node& node, std::vector<Tensor> inputs) {
  switch (node.kind) {
    case Kind::kConstant:
      return Tensor::Decode(node.type, node.shape, ReadFile(node.file));
    case Kind::kElementwise:
      return HostElementwise(node, std::move(inputs));
    case Kind::kRemap:
    case Kind::kReshape:
      if (KeepsOrder(node)) return {node.type, node.shape, inputs[0].storage};
      return HostRemap(inputs[0], node.shape, node.map);
    case Kind::kPaste:
      return HostPaste(node, inputs);
    case Kind::kGather:
      return HostGather(node, inputs[0], inputs[1]);
    case Kind::kRows:
      return HostRows(node, inputs[0]);
    case Kind::kPool:
      return HostPool(node, inputs[0]);
    case Kind::kConvolution:
      return HostConvolution(node, inputs[0], inputs[1]);
    case Kind::kProduct:
      return HostProduct(node, inputs[0], inputs[1]);
    default:
      throw Error("the host has no value for {}", node.label);
  }
}

void CheckSchedule(Schedule schedule, double most_work = kMostWork) {
  const auto bytes = [](const Node& node) { return node.count() * (IsReal(node.type) ? 4.0 : 8); };
  double live = 0;
  double work = 0;
  for (const Ref& node : schedule.nodes) {
    live += bytes(*node);
    work += WorkOf(*node);
    if (live > kMostBytes) {
      throw InputError(
          "the model is too large: at {} its tensors take {:.1f} GiB, and the limit "
          "is {} GiB",
          node->label, live / kGibibyte, kMostBytes / kGibibyte);
    }
    for (const Ref& input : Schedule::InputsOf(*node)) {
      if (--schedule.uses[input.get()] == 0) live -= bytes(*input);
    }
  }
  if (work > most_work) {
    throw InputError(
        "the model is too large: checking it would take {:.1e} operations on the "
        "server, and the limit is {:.1e}",
        work, most_work);
  }
}

}  // namespace

void CheckAffordable(const Refs& wanted) { CheckSchedule(Schedule(wanted)); }

std::vector<Tensor> Evaluate(const Refs& wanted, const Feeds& feeds) {
  Schedule schedule(wanted);
  CheckSchedule(schedule);
  Feeds live = feeds;
  const auto take = [&](const Refs& nodes) {
    std::vector<Tensor> tensors;
    for (const Ref& node : nodes) {
      tensors.push_back(live.at(node.get()));
      if (--schedule.uses[node.get()] == 0) live.erase(node.get());
    }
    return tensors;
  };
  for (const Ref& node : schedule.nodes) {
    if (live.contains(node.get())) continue;
    live[node.get()] = IsKnown(*node) ? *node->data : Compute(*node, take(node->inputs));
  }
  return take(wanted);
}

Tensor Fold(const Ref& constant) {
  if (constant->data) return *constant->data;
  if (constant->count() <= kLargestSmall) CheckSchedule(Schedule({constant}), kMostSmallWork);
  Tensor tensor = Evaluate({constant})[0];
  if (tensor.count() <= kLargestKept) constant->data = tensor;
  return tensor;
}

std::optional<double> NumberOf(const Ref& node) {
  if (!node->constant) return std::nullopt;
  if (node->count() == 1) return Fold(node).At(0);
  return node->count() > 0 && IsView(*node) ? NumberOf(node->inputs[0]) : std::nullopt;
}

}  // namespace tuner::graph
