#include "server/tasks/kernel_task.h"

#include <algorithm>
#include <limits>
#include <set>

#include "common/data/elements.h"
#include "server/tasks/formulas.h"
#include "server/tasks/kernel_buffers.h"
#include "server/tasks/kernel_space.h"

namespace tuner {
namespace {

using Argument = v1::KernelJob::Argument;

constexpr int kMaxArguments = 512;

bool IsWorkspace(const Argument& argument) { return argument.role() == v1::Buffer::ROLE_WORKSPACE; }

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

// Makes the program that launches one kernel of a job.
class ProgramBuilder {
 public:
  ProgramBuilder(v1::KernelJob::Kernel kernel, v1::KernelJob::Geometry launch,
                 std::vector<Argument> arguments, Scope scope)
      : kernel_(std::move(kernel)),
        launch_(std::move(launch)),
        arguments_(std::move(arguments)),
        scope_(std::move(scope)) {}

  v1::Program operator()(const std::vector<Value>& values) const {
    v1::Program program;
    v1::Module& module = *program.add_modules();
    *module.mutable_source() = kernel_.source();
    module.add_kernels(Instantiate(kernel_.name(), scope_, values));
    for (size_t i = 0; i < values.size(); ++i) {
      v1::Module::Macro& macro = *module.add_macros();
      macro.set_name(scope_.variables[i]);
      macro.set_body(ToString(values[i]));
    }

    v1::Launch& launch = *program.add_steps()->mutable_launch();
    *launch.mutable_block() = Extent(launch_.block(), values);
    *launch.mutable_grid() = Extent(launch_.grid(), values);
    if (launch_.has_shared_bytes()) {
      launch.set_shared_bytes(Formula(launch_.shared_bytes(), scope_)
                                  .Integer(0, std::numeric_limits<int32_t>::max(), values));
    }
    for (const Argument& argument : arguments_) {
      if (argument.has_value()) {
        launch.add_arguments()->set_value(
            Formula(argument.value(), scope_).Element(argument.type(), values));
        continue;
      }
      launch.add_arguments()->set_buffer(argument.name());
      if (IsWorkspace(argument)) *program.add_buffers() = MakeBuffer(argument, scope_, values);
    }
    return program;
  }

 private:
  v1::Extent Extent(const google::protobuf::RepeatedPtrField<v1::Formula>& sizes,
                    std::span<const Value> values) const {
    if (sizes.empty() || sizes.size() > 3) {
      throw InputError("{}: a block and a grid have one to three sizes each", kernel_.where());
    }
    const auto size = [&](int axis) -> uint64_t {
      if (axis >= sizes.size()) return 1;
      return Formula(sizes[axis], scope_).Integer(1, std::numeric_limits<uint32_t>::max(), values);
    };
    return MakeExtent(size(0), size(1), size(2));
  }

  v1::KernelJob::Kernel kernel_;
  v1::KernelJob::Geometry launch_;
  std::vector<Argument> arguments_;
  Scope scope_;
};

void AddSharedBuffers(const v1::KernelJob& job, const Scope& scope, v1::Problem& problem) {
  if (job.arguments_size() > kMaxArguments) {
    throw InputError("{}: a kernel has at most {} arguments", job.where(), kMaxArguments);
  }
  const Scope sizes{.constants = scope.constants};
  std::set<std::string> names;
  for (const Argument& argument : job.arguments()) {
    if (!names.insert(argument.name()).second) {
      throw InputError("{}: two arguments are named {}", argument.where(), argument.name());
    }
    if (argument.has_value() || IsWorkspace(argument)) continue;
    if (argument.has_size() &&
        !Formula(argument.size(), scope).expression().variables_used().empty()) {
      throw InputError(
          "{}: the size of {} depends on a parameter, so candidates could not be compared; give "
          "the "
          "largest size, or access: workspace",
          argument.size().where(), argument.name());
    }
    *problem.add_buffers() = MakeBuffer(argument, sizes);
  }
}

v1::Program ReferenceProgram(const v1::KernelJob& job, const Scope& scope,
                             const std::vector<Value>& defaults) {
  const v1::KernelJob::Reference& reference = job.reference();
  if (reference.kernel().source().language() != job.kernel().source().language()) {
    throw InputError("{}: the reference must be in the kernel's own language",
                     reference.kernel().where());
  }
  std::vector<Argument> arguments;
  for (const v1::Formula& name : reference.arguments()) {
    const auto argument = std::ranges::find(job.arguments(), name.text(), &Argument::name);
    if (argument == job.arguments().end()) {
      throw InputError("{}: the job has no argument named {}", name.where(), name.text());
    }
    arguments.push_back(*argument);
  }
  if (arguments.empty()) arguments.assign(job.arguments().begin(), job.arguments().end());
  return ProgramBuilder(reference.kernel(),
                        reference.has_launch() ? reference.launch() : job.launch(),
                        std::move(arguments), scope)(defaults);
}

// Whether any output needs a reference program, having no expected values of its own.
bool NeedsReference(const v1::KernelJob& job, const v1::Problem& problem) {
  int outputs = 0;
  int given = 0;
  const v1::Buffer* random = nullptr;
  for (const v1::Buffer& buffer : problem.buffers()) {
    outputs += buffer.role() != v1::Buffer::ROLE_INPUT;
    given += !buffer.expected().empty();
    if (buffer.fill().has_random()) random = &buffer;
  }
  if (outputs == 0) {
    throw InputError("{}: no argument has access: write or read_write, so nothing could be checked",
                     job.where());
  }
  if (given > 0 && random != nullptr) {
    throw InputError(
        "{}: expected values come from a file, so {} cannot be random; give it a file too",
        job.where(), random->name());
  }
  return given < outputs;
}

}  // namespace

Task MakeKernelTask(const v1::KernelJob& job, const v1::DeviceProfile& device) {
  KernelSpace space = MakeKernelSpace(job, device);
  Task task{.name = job.name().empty() ? job.kernel().name() : job.name(),
            .family = {.name = job.kernel().name(),
                       .space = space.space,
                       .features = std::move(space.features),
                       .build = ProgramBuilder(job.kernel(), job.launch(),
                                               {job.arguments().begin(), job.arguments().end()},
                                               space.scope)},
            .baseline = space.baseline,
            .notes = std::move(space.notes)};

  const std::vector<Value> defaults = space.space->Values(space.baseline);
  AddSharedBuffers(job, space.scope, task.problem);
  if (NeedsReference(job, task.problem)) {
    *task.problem.mutable_reference() = job.reference().has_kernel()
                                            ? ReferenceProgram(job, space.scope, defaults)
                                            : task.family.build(defaults);
  }
  if (job.has_flops()) task.flops = Formula(job.flops(), space.scope).Number(defaults);
  for (const v1::Buffer& buffer : task.problem.buffers()) {
    task.shape.push_back(static_cast<double>(buffer.count()));
  }
  return task;
}

}  // namespace tuner
