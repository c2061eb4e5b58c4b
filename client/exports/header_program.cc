#include "client/exports/header_program.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "common/base/error.h"
#include "common/data/elements.h"

namespace tuner {
namespace {

using Steps = google::protobuf::RepeatedPtrField<v1::Step>;

bool Uses(const Steps& steps, const std::string& buffer) {
  return std::ranges::any_of(steps, [&](const v1::Step& step) {
    return std::ranges::count(step.launch().arguments(), buffer, &v1::Argument::buffer) > 0;
  });
}

// -1 without a fill.
int FillByte(const v1::Buffer& buffer) {
  if (!buffer.has_fill()) return -1;
  const std::string& element = buffer.fill().element();
  if (element.empty() || element.find_first_not_of(element[0]) != std::string::npos) {
    throw Error("a header cannot fill the workspace {}", buffer.name());
  }
  return static_cast<unsigned char>(element[0]);
}

std::string Function(std::string_view name, int number, const std::vector<std::string>& terms) {
  if (terms.empty())
    return fmt::format("inline bool {}{}(const Call&) {{ return true; }}\n", name, number);
  return fmt::format("inline bool {}{}([[maybe_unused]] const Call& call) {{\n  return {};\n}}\n",
                     name, number, fmt::join(terms, " &&\n         "));
}

class Writer {
 public:
  Writer(const v1::Built& built, const v1::DeviceProfile& profile, HeaderModules& modules)
      : built_(built),
        program_(built.program()),
        // Kernels await earlier steps only where the prelude says that they can.
        can_overlap_(profile.backend() == v1::BACKEND_CUDA &&
                     std::stoi(profile.arch().substr(sizeof "sm_" - 1)) >= 90) {
    for (const v1::Module& module : program_.modules()) modules_.push_back(modules.Add(module));
  }

  ProgramText Write(int number) const {
    std::vector<std::string> set_up;
    std::vector<std::string> run;
    std::vector<std::string> workspaces;
    for (const v1::Buffer& buffer : program_.buffers()) {
      const bool is_state = buffer.role() == v1::Buffer::ROLE_STATE;
      workspaces.push_back(fmt::format("{{{}, {}, {}}}", BytesOf(buffer),
                                       is_state || Uses(program_.setup(), buffer.name()),
                                       is_state ? FillByte(buffer) : -1));
      if (is_state || !buffer.has_fill()) continue;
      run.push_back(fmt::format("Fill({}, {}, Count{}.At(call.m), call.stream)",
                                Pointer(buffer.name()), FillByte(buffer), BytesOf(buffer)));
    }
    for (const Steps* steps : {&program_.setup(), &program_.steps()}) {
      for (const v1::Step& step : *steps) {
        if (step.launch().shared_bytes() == 0) continue;
        set_up.push_back(
            fmt::format("AllowShared({}, {})", KernelOf(step), step.launch().shared_bytes()));
      }
    }
    for (const v1::Step& step : program_.setup()) set_up.push_back(LaunchOf(step, nullptr));
    for (int i = 0; i < program_.steps_size(); ++i) {
      run.push_back(
          LaunchOf(program_.steps(i), built_.grids().empty() ? nullptr : &built_.grids().at(i)));
    }

    std::vector<std::string> given;
    for (const v1::Buffer& buffer : built_.problem().buffers()) {
      if (Uses(program_.steps(), buffer.name())) given.push_back("buffers." + buffer.name());
    }
    return {.functions =
                fmt::format(
                    "inline bool Accepts{}(const Buffers& buffers) {{\n  return Usable({});\n}}\n",
                    number, fmt::join(given, ", ")) +
                Function("SetUp", number, set_up) + Function("Run", number, run),
            .entry = fmt::format("{{Accepts{0}, SetUp{0}, Run{0}, {1}, {2}, {{{3}}}}}", number,
                                 !program_.setup().empty(), workspaces.size(),
                                 fmt::join(workspaces, ", "))};
  }

 private:
  // As a `Count`.
  std::string BytesOf(const v1::Buffer& buffer) const {
    const auto growth = built_.buffers().find(buffer.name());
    if (growth == built_.buffers().end()) return fmt::format("{{{}, 0}}", SizeOf(buffer));
    return fmt::format("{{{}, {}}}", growth->second.factor() * SizeOf(buffer.type()),
                       growth->second.rows());
  }

  std::string Pointer(const std::string& name) const {
    const auto own = std::ranges::find(program_.buffers(), name, &v1::Buffer::name);
    if (own == program_.buffers().end()) return "call.buffers." + name;
    return fmt::format("call.workspaces[{}]", own - program_.buffers().begin());
  }

  std::string ArgumentOf(const v1::Argument& argument) const {
    if (argument.has_buffer()) return Pointer(argument.buffer());
    if (!argument.has_value()) throw Error("a header cannot pass a structure");
    const std::vector<unsigned char> bytes(argument.value().begin(), argument.value().end());
    return fmt::format("Bytes<{}>{{{{{:d}}}}}", bytes.size(), fmt::join(bytes, ", "));
  }

  std::string KernelOf(const v1::Step& step) const {
    if (!step.has_launch()) throw Error("a header can only launch kernels");
    const v1::Launch& launch = step.launch();
    return fmt::format("{}::{}", modules_.at(launch.module()),
                       program_.modules().at(launch.module()).kernels().at(launch.kernel()));
  }

  std::string LaunchOf(const v1::Step& step, const v1::Built::Growth* growth) const {
    const v1::Launch& launch = step.launch();
    std::vector<std::string> arguments;
    for (const v1::Argument& argument : launch.arguments())
      arguments.push_back(ArgumentOf(argument));
    std::string blocks = std::to_string(launch.grid().x());
    if (growth != nullptr) {
      arguments.back() = "call.m";
      blocks = fmt::format("Count{{{}, {}}}.At(call.m)", growth->factor(), growth->rows());
    }
    return fmt::format(
        "Launch({}, {}, {}, {}, dim3({}, {}, {}), {}, {}, call.stream,\n                {})",
        KernelOf(step), blocks, launch.grid().y(), launch.grid().z(), launch.block().x(),
        launch.block().y(), launch.block().z(), launch.shared_bytes(),
        launch.overlaps() && can_overlap_, fmt::join(arguments, ", "));
  }

  const v1::Built& built_;
  const v1::Program& program_;
  const bool can_overlap_;
  std::vector<std::string> modules_;
};

}  // namespace

ProgramText WriteProgram(const v1::Built& built, int number, const v1::DeviceProfile& profile,
                         HeaderModules& modules) {
  return Writer(built, profile, modules).Write(number);
}

}  // namespace tuner
