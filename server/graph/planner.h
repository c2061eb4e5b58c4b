#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "server/graph/plan.h"
#include "server/graph/refusals.h"

namespace tuner::graph {

struct Place {
  int buffer = 0;
  Strided view;
};

// Decides where each tensor lies, and which launches put it there. Products are launched in the
// graph's order. All else is left unwritten until something needs it in memory, and one layer then
// computes it from what is.
//
// An `order` lists a tensor's axes from the outermost in memory to the innermost.
class Planner {
 public:
  Planner(const Refs& inputs, Refs outputs, bool half);
  Plan Run() &&;

  // Where a tensor lies, if it does yet.
  std::optional<Place> Find(const Ref& node) const;
  // These write it if they must. It may lie anyhow, and be of its own type or of InnerType.
  Place Locate(const Ref& node);
  Place LocateAs(const Ref& node, v1::DataType type);
  // A buffer that starts with it, without gaps.
  int Dense(const Ref& node, const Axes& order, v1::DataType type);
  int Dense(const Ref& node, v1::DataType type);

  // A new buffer for it, which the next step must write.
  Place Allocate(const Ref& node, const Axes& order, v1::DataType type);
  void AddStep(v1::Work work, Plan::Step step);

  const Plan::Buffer& buffer(int index) const { return plan_.buffers[index]; }
  const Refs& Users(const Ref& node) { return users_[node]; }
  // The type in which products read it.
  v1::DataType InnerType(const Node& node) const;
  // That, or its own type if it is written straight to an output.
  v1::DataType StoredType(const Ref& node) const;

 private:
  void Visit(const Ref& node);
  void Deliver(size_t output);
  Axes NaturalOrder(Ref node) const;
  bool IsDense(const Place& place, const Node& node, const Axes& order, v1::DataType type) const;

  const Refs outputs_;
  const bool half_;
  const Refs nodes_;
  Plan plan_;
  Refusals refusals_;
  std::map<std::string, int> parts_;
  std::unordered_map<Ref, Refs> users_;
  // The outputs, and what they are reshapes of.
  std::unordered_set<Ref> final_;
  // The first place of each tensor, and each dense one.
  std::unordered_map<Ref, Place> places_;
  std::map<std::tuple<Ref, Shape, v1::DataType>, int> dense_;
  // The longest chain of unwritten nodes that ends at a node.
  std::unordered_map<Ref, int> unwritten_;
};

Shape StridesInOrder(const Shape& shape, const Axes& order);
// The strides at which a tensor of shape `from` has the shape `to`, if there are any.
std::optional<Shape> ReshapedStrides(const Shape& from, const Shape& strides, const Shape& to);

// These add the step that writes a node.
int WriteByLayer(Planner& planner, const Ref& node, const Axes& order, v1::DataType type);
void WriteAttention(Planner& planner, const Ref& node, const Axes& order);
void WriteConvolution(Planner& planner, const Ref& node);
void WriteProduct(Planner& planner, const Ref& node);

}  // namespace tuner::graph
