#include "server/graph/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "server/graph/optimiser.h"
#include "server/graph/planner.h"

namespace tuner::graph {
namespace {

// Names the activations so that those whose lives do not meet share memory. A step that begins
// early touches only weights until all before it have ended, so a life ends with its last step.
void ShareActivations(Plan& plan) {
  std::vector<size_t> last_step(plan.buffers.size());
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    for (const auto& [name, buffer] : plan.steps[i].bindings) last_step[buffer] = i;
  }
  struct Slot {
    v1::DataType type;
    int64_t count;
    size_t busy_until;
  };
  std::vector<Slot> slots;
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    for (const auto& [name, index] : plan.steps[i].bindings) {
      Plan::Buffer& buffer = plan.buffers[index];
      if (!buffer.name.empty()) continue;
      // The free slot that has to grow least, and of those the smallest.
      const auto cost = [&](const Slot& slot) {
        return std::tuple(slot.type != buffer.type || slot.busy_until >= i,
                          std::max<int64_t>(buffer.count - slot.count, 0), slot.count);
      };
      auto slot = std::ranges::min_element(slots, {}, cost);
      if (slot == slots.end() || std::get<0>(cost(*slot))) slot = slots.emplace(slots.end());
      *slot = {buffer.type, std::max(slot->count, buffer.count), last_step[index]};
      buffer.name = fmt::format("activations{}", slot - slots.begin());
    }
  }
}

}  // namespace

std::string InputName(size_t index) { return fmt::format("input{}", index); }
std::string OutputName(size_t index) { return fmt::format("output{}", index); }

Plan MakePlan(const Graph& graph, bool half) {
  Plan plan = Planner(graph.inputs, Optimise(graph.outputs, half), half).Run();
  ShareActivations(plan);
  return plan;
}

}  // namespace tuner::graph
