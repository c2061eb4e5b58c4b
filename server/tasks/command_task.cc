#include "server/tasks/command_task.h"

#include <algorithm>
#include <cctype>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "server/tasks/formulas.h"
#include "server/tasks/kernel_space.h"

namespace tuner {
namespace {

// Text with expressions in braces.
class Template {
 public:
  Template(std::string_view text, const std::string& where, const Scope& scope) {
    for (size_t at = 0; at < text.size(); ++at) {
      const std::string_view rest = text.substr(at);
      if (rest.starts_with("{{") || rest.starts_with("}}")) {
        parts_.emplace_back(text[at++]);
      } else if (rest.starts_with('{')) {
        const size_t end = rest.find('}');
        if (end == std::string_view::npos) {
          throw InputError("{}: \"{}\" never closes its brace; write {{{{ for the character", where,
                           text);
        }
        v1::Formula formula;
        formula.set_text(std::string(rest.substr(1, end - 1)));
        formula.set_where(where);
        parts_.emplace_back(Formula(formula, scope));
        at += end;
      } else {
        parts_.emplace_back(text[at]);
      }
    }
  }

  std::string Fill(const std::vector<Value>& values) const {
    std::string text;
    for (const auto& part : parts_) {
      const auto* formula = std::get_if<Formula>(&part);
      text += formula != nullptr ? ToString(formula->Evaluate(values))
                                 : std::string(1, std::get<char>(part));
    }
    return text;
  }

  void AddVariablesTo(std::set<int>& used) const {
    for (const auto& part : parts_) {
      const auto* formula = std::get_if<Formula>(&part);
      if (formula == nullptr) continue;
      for (const int variable : formula->expression().variables_used()) used.insert(variable);
    }
  }

 private:
  std::vector<std::variant<char, Formula>> parts_;
};

// Every text of a command that may hold expressions, always in the same order.
std::vector<std::string*> TextsOf(v1::Command& command) {
  std::vector<std::string*> texts;
  for (std::string& word : *command.mutable_build()) texts.push_back(&word);
  for (std::string& word : *command.mutable_run()) texts.push_back(&word);
  for (auto& variable : *command.mutable_environment()) texts.push_back(variable.mutable_value());
  return texts;
}

// The older profilers are shell scripts, and evaluate the command line that they are given.
void RefuseShellWords(const v1::Command& command, const std::string& where) {
  const v1::Command::Profiler profiler = command.time().profiler();
  if (profiler != v1::Command::PROFILER_ROCPROF && profiler != v1::Command::PROFILER_ROCPROFV2)
    return;
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_@%+=:,./-").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  for (const std::string& word : command.run()) {
    if (!word.empty() && std::ranges::all_of(word, is_plain)) continue;
    throw InputError(
        "{}: that profiler would hand \"{}\" to a shell; pass it in the environment, or use "
        "rocprofv3",
        where, word);
  }
}

void Validate(const v1::CommandJob& job) {
  const v1::Command& command = job.command();
  if (command.run().empty() || command.outputs().empty() ||
      command.time().source_case() == v1::Command::Time::SOURCE_NOT_SET) {
    throw InputError("{}: a command needs a program to run, a time and an output", job.where());
  }
  for (const v1::Command::Variable& variable : command.environment()) {
    CheckIdentifier(variable.name(), job.where());
    if (variable.name().ends_with("_VISIBLE_DEVICES")) {
      throw InputError("{}: the worker sets {}; choose a GPU with --device", job.where(),
                       variable.name());
    }
  }
}

}  // namespace

Task MakeCommandTask(const v1::CommandJob& job, const v1::DeviceProfile& device) {
  Validate(job);
  KernelSpace space = MakeKernelSpace(job.space(), device);
  const Scope scope = ScopeOf(job.space());
  v1::Command command = job.command();
  std::vector<Template> templates;
  std::set<int> used;
  for (const std::string* text : TextsOf(command)) {
    templates.emplace_back(*text, job.where(), scope).AddVariablesTo(used);
  }
  for (int index = 0; index < job.space().parameters_size(); ++index) {
    const Parameter& parameter = space.space->parameters()[index];
    if (used.contains(index) || parameter.values.size() == 1) continue;
    throw InputError("{0}: {1} never reaches the command; put \"{{{1}}}\" in a word or a variable",
                     job.space().parameters(index).where(), parameter.name);
  }

  auto build = [command, templates, where = job.where()](const std::vector<Value>& values) {
    v1::Program program;
    const std::vector<std::string*> texts = TextsOf(*program.mutable_command() = command);
    for (size_t i = 0; i < texts.size(); ++i) *texts[i] = templates[i].Fill(values);
    RefuseShellWords(program.command(), where);
    return program;
  };
  const std::vector<Value> defaults = space.space->Values(space.baseline);
  Task task{
      .name = job.space().name(), .baseline = space.baseline, .notes = std::move(space.notes)};
  if (job.space().has_flops()) task.flops = Formula(job.space().flops(), scope).Number(defaults);
  for (const auto& [name, size] : scope.constants) {
    const auto* whole = std::get_if<int64_t>(&size);
    if (whole != nullptr && *whole > 0) task.shape.push_back(static_cast<double>(*whole));
  }
  *task.problem.mutable_reference() = build(defaults);
  // The task's name goes on with its sizes.
  task.family = {task.name.substr(0, task.name.find(' ')), space.space, {}, std::move(build)};
  return task;
}

}  // namespace tuner
