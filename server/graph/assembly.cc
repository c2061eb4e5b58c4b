// Joins the parts' programs into the model's.
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include "common/base/error.h"
#include "common/data/names.h"
#include "server/graph/plan.h"

namespace tuner::graph {
namespace {

using Names = std::map<std::string, std::string>;

// Calls `visit` on each buffer's name in a launch or a copy to a symbol.
void ForEachBuffer(v1::Step& step, const std::function<void(std::string&)>& visit) {
  if (step.has_symbol()) visit(*step.mutable_symbol()->mutable_buffer());
  if (!step.has_launch()) return;
  for (v1::Argument& argument : *step.mutable_launch()->mutable_arguments()) {
    if (argument.has_buffer()) visit(*argument.mutable_buffer());
    if (!argument.has_structure()) continue;
    for (auto& pointer : *argument.mutable_structure()->mutable_pointers()) {
      visit(*pointer.mutable_buffer());
    }
  }
}

// A library's call names its operator's buffers only where it has others in their place.
void Rebind(v1::LibraryCall& call, const Plan::Step& step, const Names& names) {
  Names bound;
  for (const auto& [name, buffer] : step.bindings) bound[name] = name;
  for (const auto& binding : call.bindings()) bound[binding.name()] = binding.buffer();
  call.clear_bindings();
  for (const auto& [name, buffer] : bound) {
    v1::LibraryCall::Binding& binding = *call.add_bindings();
    binding.set_name(name);
    binding.set_buffer(names.at(buffer));
  }
}

class Assembler {
 public:
  explicit Assembler(const Plan& plan) : plan_(plan) {}

  void Add(const Plan::Step& step, const v1::Program& part) {
    const Names names = NamesFor(step, part);
    for (const v1::Step& setup : part.setup()) {
      *(step.changing_weights ? program_.add_steps() : program_.add_setup()) =
          Adapted(setup, step, part, names);
    }
    for (const v1::Step& timed : part.steps()) {
      *program_.add_steps() = Adapted(timed, step, part, names);
    }
    ++steps_;
  }

  v1::Program Finish() && { return std::move(program_); }

 private:
  // Adds a buffer, or makes the one of that name large enough for it.
  void Provide(const v1::Buffer& buffer) {
    const auto [index, is_new] = buffers_.emplace(buffer.name(), program_.buffers_size());
    if (is_new) *program_.add_buffers() = buffer;
    v1::Buffer& provided = *program_.mutable_buffers(index->second);
    provided.set_count(std::max(provided.count(), buffer.count()));
  }

  Names NamesFor(const Plan::Step& step, const v1::Program& part) {
    Names names;
    for (const auto& [name, index] : step.bindings) {
      const Plan::Buffer& planned = plan_.buffers[index];
      names[name] = planned.name;
      if (planned.role != Plan::Buffer::kActivation) continue;
      v1::Buffer buffer;
      buffer.set_name(planned.name);
      buffer.set_type(planned.type);
      buffer.set_count(planned.count);
      buffer.set_role(v1::Buffer::ROLE_WORKSPACE);
      Provide(buffer);
    }
    std::set<std::string> prepared;
    for (v1::Step setup : part.setup()) {
      ForEachBuffer(setup, [&](std::string& name) { prepared.insert(name); });
    }
    for (v1::Buffer buffer : part.buffers()) {
      std::string& name = names[buffer.name()];
      const bool scratch = buffer.role() == v1::Buffer::ROLE_WORKSPACE && !buffer.has_fill();
      if (prepared.contains(buffer.name()) || buffer.weights() ||
          (!scratch && buffer.role() != v1::Buffer::ROLE_STATE)) {
        name = fmt::format("step{}_{}", steps_, buffer.name());
      } else if (scratch) {
        name = fmt::format("shared_{}_{}", Name(buffer.type()), buffer.name());
      } else {
        // Each run leaves state ready for the next run of the same program.
        name = fmt::format("part{}_{}", step.part, buffer.name());
      }
      buffer.set_name(name);
      if (step.changing_weights) buffer.clear_weights();
      Provide(buffer);
    }
    return names;
  }

  uint32_t ModuleFor(int part_index, const v1::Program& part, uint32_t module) {
    const auto [known, is_new] = part_modules_.emplace(std::pair(part_index, module), 0);
    if (!is_new) return known->second;
    const v1::Module& content = part.modules().at(static_cast<int>(module));
    const auto [same, is_first] = modules_.emplace(content.SerializeAsString(), modules_.size());
    if (is_first) *program_.add_modules() = content;
    return known->second = same->second;
  }

  v1::Step Adapted(v1::Step step, const Plan::Step& planned, const v1::Program& part,
                   const Names& names) {
    step.set_label(planned.label);
    step.clear_weight();
    ForEachBuffer(step, [&](std::string& name) {
      if (!names.contains(name)) throw Error("{} has no buffer called {}", planned.label, name);
      name = names.at(name);
    });
    if (step.has_library()) Rebind(*step.mutable_library(), planned, names);
    if (step.has_symbol()) {
      step.mutable_symbol()->set_module(ModuleFor(planned.part, part, step.symbol().module()));
    }
    if (step.has_launch()) {
      step.mutable_launch()->set_module(ModuleFor(planned.part, part, step.launch().module()));
      if (planned.changing_weights) step.mutable_launch()->clear_overlaps();
    }
    return step;
  }

  const Plan& plan_;
  v1::Program program_;
  int steps_ = 0;
  // Indices into the program's lists.
  std::map<std::string, int> buffers_;
  std::map<std::string, uint32_t> modules_;
  std::map<std::pair<int, uint32_t>, uint32_t> part_modules_;
};

}  // namespace

v1::Program Assemble(const Plan& plan, std::span<const v1::Program* const> programs) {
  if (programs.size() != plan.parts.size()) {
    throw Error("the model has {} parts, not {}", plan.parts.size(), programs.size());
  }
  Assembler assembler(plan);
  for (const Plan::Step& step : plan.steps) assembler.Add(step, *programs[step.part]);
  return std::move(assembler).Finish();
}

}  // namespace tuner::graph
