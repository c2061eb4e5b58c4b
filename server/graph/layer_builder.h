#pragma once

#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "server/graph/planner.h"

namespace tuner::graph {

// Makes one layer of a node and of as much before it as is not in memory yet. What cannot be part
// of the layer, such as a second sort of reduction, it has the planner write first.
class LayerBuilder {
 public:
  // The layer's index space is the root's `axes`, to which a reduction may add its own.
  LayerBuilder(Planner& planner, Ref root, const Axes& axes);

  // Adds the step, and returns the root's buffer.
  int Write(const Axes& order, v1::DataType type);

 private:
  // The points at which a part of the layer is evaluated.
  struct Scope {
    Shape sizes;
    // Only at the layer's own points may a node look at a row or a window.
    bool outermost = false;
    // By axis, the range [begin, end) outside which nothing is read.
    std::map<int, std::pair<int64_t, int64_t>> bounds;
    std::map<std::pair<const Node*, Map>, uint32_t> values;
  };

  // These return a node of the layer: the value of `node` where `at` looks.
  uint32_t Value(const Ref& node, const Map& at, Scope& scope);
  std::optional<uint32_t> Compute(const Ref& node, const Map& at, Scope& scope);
  uint32_t Elementwise(const Node& node, const Map& at, Scope& scope);
  uint32_t Gather(const Node& node, const Map& at, Scope& scope);
  std::optional<uint32_t> Paste(const Node& node, const Map& at, Scope& scope);
  std::optional<uint32_t> Rows(const Node& node, Map at);
  std::optional<uint32_t> Pool(const Node& node, Map at);
  uint32_t Attention(const Node& node);

  uint32_t Add(Op op, const std::vector<uint32_t>& operands = {});
  uint32_t Number(double value, v1::DataType type);
  uint32_t Integer(Op op, int64_t value);
  v1::Layer::Node& Last() { return *layer_.mutable_nodes()->rbegin(); }
  int AddInput(const Place& place, const Map& at, const Scope& scope);
  void AddOutput(const Ref& node, const Map& at, const Axes& order, v1::DataType type);
  void AddSharedOutputs();
  bool Spend(const Node& node);
  // The long axes of the space that `at` leaves out, if it visits each element exactly once.
  std::optional<Axes> AxesLeft(const Node& node, const Map& at) const;

  Planner& planner_;
  const Ref root_;
  Map root_at_;
  Scope top_;
  v1::Layer layer_;
  Plan::Step step_;
  // What it computes, and of that what it computes at its own points.
  std::set<const Node*> computed_;
  std::vector<std::pair<Ref, Map>> at_top_;
  // Upper bounds on the layer's inputs and nodes.
  size_t inputs_ = 1;
  size_t nodes_ = 0;
  bool beyond_half_ = false;
};

}  // namespace tuner::graph
