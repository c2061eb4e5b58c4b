// What a user takes away from tuning a kernel of their own.

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "client/exports/exports.h"
#include "client/exports/results.h"
#include "client/formats/quoting.h"
#include "common/base/error.h"
#include "common/base/version.h"
#include "common/data/names.h"

namespace tuner {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kHipLauncher =
#include "client/templates/module_hip.h.inc"
    ;
constexpr std::string_view kCudaLauncher =
#include "client/templates/module_cuda.h.inc"
    ;

// A body is code, as it was for the kernel. It must not reach past its own line.
std::string Define(const std::string& name, std::string body) {
  std::ranges::replace_if(
      body, [](char c) { return c == '\n' || c == '\r'; }, ' ');
  const size_t comment = body.rfind("/*");
  if (body.find_last_not_of(" \t") == body.rfind('\\') && body.find('\\') != std::string::npos) {
    throw InputError("the value of {} ends with a backslash, so it cannot be a macro", name);
  }
  if (comment != std::string::npos && body.find("*/", comment + 2) == std::string::npos) {
    throw InputError("the value of {} opens a comment, so it cannot be a macro", name);
  }
  return fmt::format("#define {} {}\n", name, body);
}

const std::string& Identifier(const std::string& name) {
  if (!IsIdentifier(name)) throw InputError("\"{}\" cannot be a name in C", name);
  return name;
}

std::vector<uint64_t> Axes(const v1::Extent& extent) {
  return {extent.x(), extent.y(), extent.z()};
}

// Gathers the files, and the launcher's table.
class Folder {
 public:
  explicit Folder(const v1::DeviceInfo& device) : device_(device) {}

  void Add(const v1::TaskStatus& task, const v1::Built& built) {
    const v1::Program& program = built.program();
    int timed = 0;
    for (const v1::Step& step : program.steps()) {
      if (!step.has_launch()) continue;
      const v1::Launch& launch = step.launch();
      const v1::Binary& binary = built.binaries().at(launch.module());
      const v1::CompiledKernel& kernel = binary.kernels().at(launch.kernel());
      const std::string stem = AddBinary(program.modules().at(launch.module()), binary);
      const v1::Configuration& sizes = built.sizes().at(timed++);
      Json sizes_json = Json::object();
      std::vector<std::string> values;
      std::vector<std::string> names;
      for (const auto& size : sizes.settings()) {
        if (!size.value().has_integer()) continue;
        sizes_json[size.name()] = size.value().integer();
        names.push_back(Identifier(size.name()));
        values.push_back(ScalarText(size.value()));
      }
      if (rows_.empty()) size_names_ = names;
      if (names != size_names_)
        throw InputError("the tasks have different sizes; choose one with --task");
      rows_ += fmt::format("    {{{{{}}}, {}, {}, {{{}}}, {{{}}}, {}}},\n", fmt::join(values, ", "),
                           CString(stem + Extension()), CString(kernel.symbol()),
                           fmt::join(Axes(launch.grid()), ", "),
                           fmt::join(Axes(launch.block()), ", "), launch.shared_bytes());
      launches_.push_back({{"task", task.name()},
                           {"sizes", sizes_json},
                           {"time_us", OwnBest(task)->time_us()},
                           {"binary", stem + Extension()},
                           {"macros", stem + ".h"},
                           {"flags", std::vector(binary.flags().begin(), binary.flags().end())},
                           {"kernel", kernel.name()},
                           {"symbol", kernel.symbol()},
                           {"grid", Axes(launch.grid())},
                           {"block", Axes(launch.block())},
                           {"shared_bytes", launch.shared_bytes()}});
    }
  }

  std::map<std::string, std::string> Finish(const std::string& name_space) {
    const Json manifest = {{"format", 1},
                           {"backend", Name(device_.profile().backend())},
                           {"device", device_.profile().name()},
                           {"arch", device_.profile().arch()},
                           {"toolchain", device_.toolchain()},
                           {"launches", launches_}};
    files_["manifest.json"] = manifest.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
    files_["launch.h"] = Launcher(name_space);
    return std::move(files_);
  }

 private:
  std::string Extension() const {
    const v1::Backend backend = device_.profile().backend();
    return backend == v1::BACKEND_HIP ? ".hsaco" : backend == v1::BACKEND_CUDA ? ".cubin" : ".bin";
  }

  // Returns its files' name without an extension. No user's text is in it.
  std::string AddBinary(const v1::Module& module, const v1::Binary& binary) {
    const auto [entry, is_new] =
        stems_.emplace(module.SerializeAsString(), fmt::format("kernel{}", stems_.size()));
    if (!is_new) return entry->second;
    files_[entry->second + Extension()] = binary.code();
    std::string& macros = files_[entry->second + ".h"];
    for (const v1::Module::Macro& macro : module.macros())
      macros += Define(macro.name(), macro.body());
    return entry->second;
  }

  std::string Launcher(const std::string& name_space) const {
    const v1::Backend backend = device_.profile().backend();
    std::vector<std::string> parameters;
    std::string matches;
    for (size_t i = 0; i < size_names_.size(); ++i) {
      parameters.push_back(fmt::format("long long size_{}", size_names_[i]));
      matches += fmt::format("    if (kernel.sizes[{}] != size_{}) continue;\n", i, size_names_[i]);
    }
    return fmt::format(
        R"(// Written by tunectl export {} (folder format 1). Tuned on {}.
#pragma once

{}#include <fstream>
#include <iterator>
#include <string>

namespace {} {{

struct Kernel {{
  long long sizes[{}];
  // In this folder.
  const char* binary;
  const char* symbol;
  // The grid counts blocks.
  unsigned grid[3], block[3], shared_bytes;
}};

constexpr Kernel kKernels[] = {{
{}}};

// Null if nothing was tuned for these sizes.
inline const Kernel* Find({}) {{
  for (const Kernel& kernel : kKernels) {{
{}    return &kernel;
  }}
  return nullptr;
}}

{}
}}  // namespace {}
)",
        kVersion, CString(device_.profile().name()),
        backend == v1::BACKEND_HIP    ? "#include <hip/hip_runtime_api.h>\n\n"
        : backend == v1::BACKEND_CUDA ? "#include <cuda.h>\n\n"
                                      : "",
        name_space, std::max<size_t>(size_names_.size(), 1), rows_, fmt::join(parameters, ", "),
        matches,
        backend == v1::BACKEND_HIP    ? kHipLauncher
        : backend == v1::BACKEND_CUDA ? kCudaLauncher
                                      : "",
        name_space);
  }

  const v1::DeviceInfo& device_;
  std::map<std::string, std::string> files_;
  std::map<std::string, std::string> stems_;
  Json launches_ = Json::array();
  std::vector<std::string> size_names_;
  std::string rows_;
};

}  // namespace

std::string MacroHeader(const ExportSource& source) {
  const v1::Record& record = OnlyTask(source);
  const v1::TaskStatus& task = record.task();
  const v1::Timed* best = OwnBest(task);
  if (best == nullptr) throw Error("{} has no verified result", task.name());
  std::string text = fmt::format(
      "// Written by tunectl export {}: the winner of {}, {:.2f} us on {}.\n#pragma once\n\n",
      kVersion, CString(task.name()), best->time_us(), CString(task.device().profile().name()));
  for (const auto& setting : best->config().settings()) {
    // A macro would break the template that has a parameter of its name.
    const bool clashes =
        std::ranges::any_of(record.work().kernel().parameters(), [&](const auto& parameter) {
          return parameter.name() == setting.name() && parameter.is_no_macro();
        });
    text +=
        Define((clashes ? "TUNED_" : "") + Identifier(setting.name()), ScalarText(setting.value()));
  }
  return text;
}

std::map<std::string, std::string> KernelFolder(const ExportSource& source,
                                                const std::string& name_space) {
  const v1::DeviceInfo& device = OnlyDevice(source);
  v1::BuildRequest request;
  *request.mutable_profile() = device.profile();
  request.set_compile(true);
  Omissions omissions;
  std::vector<const v1::TaskStatus*> tasks;
  for (const v1::Record& record : source.tasks) {
    if (record.work().kind_case() == v1::Work::KIND_NOT_SET) {
      throw InputError("this is another person's job, and only they or an admin may build it");
    }
    if (!record.work().has_kernel()) {
      throw InputError(
          "this format is for a kernel job; GEMMs and convolutions have --format header");
    }
    const v1::Timed* best = OwnBest(record.task());
    if (best == nullptr) {
      omissions.Add(record, "it has no verified result");
      continue;
    }
    v1::BuildRequest::Item& item = *request.add_items();
    *item.mutable_work() = record.work();
    *item.mutable_config() = best->config();
    tasks.push_back(&record.task());
  }
  omissions.Tell(source, tasks.empty());

  Blobs sources;
  const std::vector<v1::Built> built = source.build(request, sources);
  Folder folder(device);
  for (size_t i = 0; i < built.size(); ++i) {
    if (built[i].binaries().empty()) {
      throw Error("{} no longer compiles: {}{}", tasks[i]->name(), built[i].refused(),
                  built[i].failure().detail());
    }
    folder.Add(*tasks[i], built[i]);
  }
  return folder.Finish(name_space);
}

}  // namespace tuner
