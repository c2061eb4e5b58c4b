#include "server/tasks/kernel_program.h"

#include <algorithm>
#include <limits>

#include "common/data/elements.h"
#include "server/tasks/formulas.h"
#include "server/tasks/kernel_buffers.h"
#include "server/tasks/kernel_space.h"

namespace tuner {
namespace {

using Argument = v1::KernelJob::Argument;

constexpr size_t kPointerBytes = 8;

// Puts the parameters' values among a kernel's template arguments.
std::string Instantiate(const std::string& name, const Scope& scope,
                        std::span<const Value> values) {
  constexpr std::string_view kWord =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  std::string result;
  for (size_t at = 0; at < name.size();) {
    const size_t end = std::max(std::min(name.find_first_not_of(kWord, at), name.size()), at + 1);
    const std::string word = name.substr(at, end - at);
    const auto found = std::ranges::find(scope.variables, word);
    result +=
        found == scope.variables.end() ? word : ToString(values[found - scope.variables.begin()]);
    at = end;
  }
  return result;
}

// Pads `bytes` as C would before or after this member.
void Align(std::string& bytes, const Argument& member) {
  std::vector<const Argument*> leaves = Leaves(member.members());
  if (leaves.empty()) leaves.push_back(&member);
  size_t alignment = 1;
  for (const Argument* leaf : leaves) {
    alignment = std::max(alignment, leaf->has_value() ? SizeOf(leaf->type()) : kPointerBytes);
  }
  bytes.resize((bytes.size() + alignment - 1) / alignment * alignment);
}

}  // namespace

KernelLaunch::KernelLaunch(v1::KernelJob job, std::string suffix)
    : job_(std::move(job)), suffix_(std::move(suffix)), scope_(ScopeOf(job_)) {
  job_.clear_other_sizes();
  for (const v1::KernelJob::Size& macro : job_.macros()) {
    CheckIdentifier(macro.name(), macro.value().where());
  }
}

void KernelLaunch::AddTo(v1::Program& program, std::span<const Value> values) const {
  const uint32_t module = program.modules_size();
  *program.add_modules() = MakeModule(values);

  v1::Step& step = *program.add_steps();
  if (!suffix_.empty()) step.set_weight(job_.weight());
  v1::Launch& launch = *step.mutable_launch();
  launch.set_module(module);
  *launch.mutable_block() = MakeSizes(job_.launch().block(), values);
  *launch.mutable_grid() = MakeSizes(job_.launch().grid(), values);
  if (job_.launch().has_shared_bytes()) {
    launch.set_shared_bytes(Formula(job_.launch().shared_bytes(), scope_)
                                .Integer(0, std::numeric_limits<int32_t>::max(), values));
  }
  for (const Argument& argument : job_.arguments()) {
    if (!argument.is_not_passed()) *launch.add_arguments() = MakeArgument(argument, values);
  }

  for (const Argument* leaf : Leaves(job_.arguments())) {
    if (leaf->role() == v1::Buffer::ROLE_WORKSPACE) {
      v1::Buffer& workspace = *program.add_buffers() = MakeBuffer(*leaf, scope_, values);
      workspace.set_name(leaf->name() + suffix_);
    }
    if (!leaf->is_symbol()) continue;
    if (leaf->role() != v1::Buffer::ROLE_INPUT ||
        job_.kernel().source().language() == v1::LANGUAGE_OPENCL) {
      throw InputError("{}: only a read buffer of a HIP or CUDA kernel can be constant memory",
                       leaf->where());
    }
    v1::SetSymbol& symbol = *program.add_setup()->mutable_symbol();
    symbol.set_module(module);
    symbol.set_symbol(leaf->name());
    symbol.set_buffer(leaf->name() + suffix_);
  }
}

v1::Module KernelLaunch::MakeModule(std::span<const Value> values) const {
  v1::Module module;
  *module.mutable_source() = job_.kernel().source();
  module.add_kernels(Instantiate(job_.kernel().name(), scope_, values));
  const auto define = [&](const std::string& name, const Value& value) {
    v1::Module::Macro& macro = *module.add_macros();
    macro.set_name(name);
    macro.set_body(ToString(value));
  };
  for (int index = 0; index < job_.parameters_size(); ++index) {
    if (!job_.parameters(index).is_no_macro()) define(scope_.variables[index], values[index]);
  }
  for (const v1::KernelJob::Size& macro : job_.macros()) {
    define(macro.name(), Formula(macro.value(), scope_).Evaluate(values));
  }
  return module;
}

v1::Extent KernelLaunch::MakeSizes(const google::protobuf::RepeatedPtrField<v1::Formula>& sizes,
                                   std::span<const Value> values) const {
  if (sizes.empty() || sizes.size() > 3) {
    throw InputError("{}: a block and a grid have one to three sizes each", job_.kernel().where());
  }
  const auto size = [&](int axis) -> uint64_t {
    if (axis >= sizes.size()) return 1;
    return Formula(sizes[axis], scope_).Integer(1, std::numeric_limits<uint32_t>::max(), values);
  };
  return MakeExtent(size(0), size(1), size(2));
}

v1::Argument KernelLaunch::MakeArgument(const Argument& argument,
                                        std::span<const Value> values) const {
  v1::Argument made;
  if (argument.has_value()) {
    made.set_value(Formula(argument.value(), scope_).Element(argument.type(), values));
  } else if (argument.members().empty()) {
    made.set_buffer(argument.name() + suffix_);
  } else {
    v1::Argument::Structure structure;
    Append(argument, values, structure);
    if (structure.pointers().empty()) {
      made.set_value(structure.value());
    } else if (job_.kernel().source().language() == v1::LANGUAGE_OPENCL) {
      throw InputError("{}: OpenCL cannot pass a buffer inside a struct", argument.where());
    } else {
      *made.mutable_structure() = std::move(structure);
    }
  }
  return made;
}

void KernelLaunch::Append(const Argument& member, std::span<const Value> values,
                          v1::Argument::Structure& structure) const {
  std::string& bytes = *structure.mutable_value();
  Align(bytes, member);
  if (member.has_value()) {
    bytes += Formula(member.value(), scope_).Element(member.type(), values);
  } else if (member.members().empty()) {
    v1::Argument::Structure::Pointer& pointer = *structure.add_pointers();
    pointer.set_offset(bytes.size());
    pointer.set_buffer(member.name() + suffix_);
    bytes.append(kPointerBytes, '\0');
  } else {
    for (const Argument& inner : member.members()) {
      if (!inner.is_not_passed()) Append(inner, values, structure);
    }
    Align(bytes, member);
  }
}

}  // namespace tuner
