#include "common/device/translation_unit.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/erase.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <sstream>

#include "common/data/names.h"
#include "common/device/chips.h"

namespace tuner {
namespace {

constexpr std::string_view kPrelude =
#include "common/device/kernels/prelude.h.inc"
    ;
constexpr std::string_view kDialect =
#include "common/device/kernels/dialect.h.inc"
    ;

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
// What logs call the parts of the text. hipRTC appends the kernels' names to it.
constexpr std::string_view kMacros = "<parameters>";
constexpr std::string_view kKernelNames = "<kernel name>";

std::string Part(std::string_view name, std::string_view text) {
  return fmt::format("#line 1 \"{}\"\n{}\n", name, text);
}

std::string TargetMacros(const v1::DeviceProfile& target) {
  return fmt::format("#define TUNER_{} 1\n#define TUNER_WAVE {}\n{}",
                     boost::to_upper_copy(Name(target.backend())), target.wave_size(),
                     target.is_cpu() ? "#define TUNER_CPU 1\n" : "");
}

std::string ModuleMacros(const v1::Module& module) {
  std::string text;
  for (const v1::Module::Macro& macro : module.macros()) {
    text += fmt::format("#define {} {}\n", macro.name(),
                        boost::replace_all_copy(macro.body(), "\n", " "));
  }
  return text;
}

bool Has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool IsError(std::string_view line) { return Has(line, "error") || Has(line, "fatal"); }

bool IsOverLimit(std::string_view line) {
  constexpr std::string_view kWordings[] = {
      // LLVM for AMD, of local memory, the stack frame and registers.
      ") exceeds limit", "limit exceeded", "ran out of registers",
      // NVIDIA.
      "uses too much shared data", "uses too much local", "Register allocation failed",
      "Insufficient registers"};
  return IsError(line) &&
         std::ranges::any_of(kWordings, [&](std::string_view words) { return Has(line, words); });
}

// hipRTC compiles in a new temporary directory each time.
void DropTemporaryDirectory(std::string& line) {
  const size_t directory = line.find("/comgr-");
  if (directory == std::string::npos) return;
  for (const std::string_view leaf : {"/include/", "/input/"}) {
    const size_t end = line.find(leaf, directory);
    if (end == std::string::npos) continue;
    const size_t start = line.find('/');
    line.erase(start, end + leaf.size() - start);
    return;
  }
}

}  // namespace

TranslationUnit::TranslationUnit(const v1::Module& module, const fs::path& root,
                                 const v1::DeviceProfile& target)
    : module_(module), target_(target), root_(fs::absolute(root) / "") {
  const v1::SourceTree& source = module.source();
  const bool portable = source.language() == v1::LANGUAGE_PORTABLE;
  const bool opencl = target.backend() == v1::BACKEND_OPENCL;
  if (!portable && source.language() != (opencl ? v1::LANGUAGE_OPENCL : v1::LANGUAGE_HIP)) {
    throw CompileError(false, fmt::format("{} is not in a language that {} runs", source.main(),
                                          Name(target.backend())));
  }
  if (portable) {
    text_ = TargetMacros(target) + Part(kMacros, ModuleMacros(module)) +
            Part("prelude.h", kPrelude) + Part(kMacros, "");
  } else {
    DropByteOrderMarks();
    // Its macros would break the real headers that an offline compiler reads.
    if (!opencl && !source.offline()) text_ = Part("dialect.h", kDialect);
    text_ += Part(kMacros, ModuleMacros(module));
  }
  text_ += fmt::format("#include \"{}\"\n", (root_ / source.main()).string());
  text_ += Part(kKernelNames, "");
}

std::string_view TranslationUnit::Dialect() { return kDialect; }

// NVRTC rejects them. Other compilers may be reading the tree, so it is copied.
void TranslationUnit::DropByteOrderMarks() {
  const auto& files = module_.source().files();
  if (std::ranges::none_of(files, [&](const v1::SourceTree::File& file) {
        return ReadFile(root_ / file.path()).starts_with(kByteOrderMark);
      })) {
    return;
  }
  const fs::path copy = copy_.emplace().path() / "";
  for (const v1::SourceTree::File& file : files) {
    std::string text = ReadFile(root_ / file.path());
    if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
    fs::create_directories((copy / file.path()).parent_path());
    WriteFile(copy / file.path(), text);
  }
  root_ = copy;
}

std::vector<fs::path> TranslationUnit::IncludeDirectories() const {
  std::vector<fs::path> directories;
  for (const std::string& directory : module_.source().include_directories()) {
    directories.push_back((root_ / directory).lexically_normal());
  }
  directories.push_back(root_);
  return directories;
}

std::vector<std::string> TranslationUnit::Options() const {
  const bool is_hip = target_.backend() == v1::BACKEND_HIP;
  std::vector<std::string> options;
  const Chip* chip = FindChip(target_.arch());
  if (is_hip && chip != nullptr && chip->wave_size < target_.wave_size()) {
    options.emplace_back("-mwavefrontsize64");
  }
  for (const fs::path& path : IncludeDirectories()) options.push_back("-I" + path.string());
  bool has_standard = false;
  for (const std::string& option : module_.source().options()) {
    has_standard |= option.starts_with("-std") || option.starts_with("--std");
    // The same job must run on either vendor. NVIDIA's always optimise, and NVRTC has no option for
    // it.
    if (option == "-ffast-math" || option == "--use_fast_math" || option == "-use_fast_math") {
      options.emplace_back(is_hip ? "-ffast-math" : "--use_fast_math");
    } else if (is_hip || (option != "-O2" && option != "-O3")) {
      options.push_back(option);
    }
  }
  if (!has_standard) options.emplace_back("-std=c++17");
  return options;
}

void TranslationUnit::RecordFlags(const std::vector<std::string>& flags, v1::Binary& binary) const {
  for (std::string flag : flags) {
    boost::erase_all(flag, root_.string());
    binary.add_flags(flag == "-I" ? "-I." : flag);
  }
}

CompileError TranslationUnit::Failure(std::string log) const {
  boost::erase_all(log, root_.string());
  boost::replace_all(log, kName, module_.source().main());
  std::istringstream lines(log);
  std::vector<std::string> kept;
  for (std::string line; std::getline(lines, line);) {
    if (line.empty() || line.starts_with("ptxas info") || line.starts_with("ptxas    ") ||
        line.starts_with(fmt::format("In file included from {}", kMacros))) {
      continue;
    }
    DropTemporaryDirectory(line);
    kept.push_back(std::move(line));
  }
  const auto first = std::ranges::find_if(kept, IsError);
  if (first != kept.end() &&
      (first->starts_with(kKernelNames) || first->starts_with("__nv_name_map"))) {
    kept.insert(kept.begin(), fmt::format("{} has no kernel named {}", module_.source().main(),
                                          fmt::join(module_.kernels(), ", or none named ")));
  }
  return {std::ranges::any_of(kept, IsOverLimit), fmt::format("{}", fmt::join(kept, "\n"))};
}

CompileError TranslationUnit::MissingKernel(std::string_view name,
                                            const std::vector<std::string>& present) const {
  return {false, fmt::format("{} has no kernel named {}; it has {}", module_.source().main(), name,
                             present.empty() ? "none" : fmt::to_string(fmt::join(present, ", ")))};
}

}  // namespace tuner
