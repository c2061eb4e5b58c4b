#include <algorithm>
#include <boost/core/demangle.hpp>

#include "common/device/backends.h"
#include "common/device/kernel_resources.h"
#include "common/device/limits.h"
#include "common/device/rtc_api.h"
#include "common/device/stand_ins.h"
#include "common/device/translation_unit.h"

namespace tuner {
namespace {

// One compilation.
class RtcProgram {
 public:
  RtcProgram(const RtcApi& api, const std::string& text, const std::vector<StandIn>& headers)
      : api_(api) {
    std::vector<const char*> names;
    std::vector<const char*> texts;
    for (const StandIn& header : headers) {
      names.push_back(header.name);
      texts.push_back(header.text);
    }
    Check(api.create(&program_, text.c_str(), TranslationUnit::kName,
                     static_cast<int>(headers.size()), texts.data(), names.data()));
  }
  RtcProgram(const RtcProgram&) = delete;
  RtcProgram& operator=(const RtcProgram&) = delete;
  ~RtcProgram() { api_.destroy(&program_); }

  void AddName(const std::string& name) { Check(api_.add_name(program_, name.c_str())); }

  int Compile(const std::vector<std::string>& options) {
    std::vector<const char*> pointers(options.size());
    std::ranges::transform(options, pointers.begin(), &std::string::c_str);
    return api_.compile(program_, static_cast<int>(pointers.size()), pointers.data());
  }

  // Empty if the compiler does not say.
  std::string LoweredName(const std::string& name) const {
    const char* symbol = nullptr;
    return api_.lowered_name(program_, name.c_str(), &symbol) == 0 && symbol ? symbol : "";
  }

  std::string Log() const {
    std::string log = Fetch(api_.log_size, api_.log);
    std::ranges::replace(log, '\0', '\n');
    return log;
  }
  std::string Code() const { return Fetch(api_.code_size, api_.code); }

 private:
  void Check(int status) const {
    if (status != 0) throw Error("{} failed: {}", api_.Version(), api_.error_name(status));
  }

  std::string Fetch(int (*get_size)(void*, size_t*), int (*get)(void*, char*)) const {
    size_t size = 0;
    Check(get_size(program_, &size));
    std::string bytes(size, '\0');
    if (size != 0) Check(get(program_, bytes.data()));
    return bytes;
  }

  const RtcApi& api_;
  void* program_ = nullptr;
};

// "ops::scale" of "void ops::scale<float, 4>(float*)".
std::string_view BaseName(std::string_view name) {
  if (name.starts_with("void ")) name.remove_prefix(5);
  return name.substr(0, name.find_first_of("<("));
}

// ROCm 5 lowers a name by comparing its text with the demangled symbols, so it finds nothing for
// "scale<float, BLOCK>". It has instantiated the template, though.
std::string OnlyInstance(std::string_view name, const std::vector<v1::CompiledKernel>& kernels) {
  std::vector<std::string> symbols;
  for (const v1::CompiledKernel& kernel : kernels) {
    if (BaseName(boost::core::demangle(kernel.symbol().c_str())) == BaseName(name)) {
      symbols.push_back(kernel.symbol());
    }
  }
  return symbols.size() == 1 ? symbols[0] : "";
}

v1::CompiledKernel Select(const TranslationUnit& unit, const std::string& name, std::string symbol,
                          const std::vector<v1::CompiledKernel>& kernels) {
  if (symbol.empty()) symbol = OnlyInstance(name, kernels);
  std::vector<std::string> present;
  for (v1::CompiledKernel kernel : kernels) {
    if (kernel.symbol() == symbol) {
      kernel.set_name(name);
      return kernel;
    }
    present.push_back(boost::core::demangle(kernel.symbol().c_str()));
  }
  throw unit.MissingKernel(name, present);
}

class RtcCompiler final : public Compiler {
 public:
  explicit RtcCompiler(v1::Backend backend)
      : api_(backend), toolkit_directories_(api_.IncludeDirectories()) {}

  v1::Binary Compile(const v1::Module& module, const fs::path& root,
                     const v1::DeviceProfile& target) override {
    const TranslationUnit unit(module, root, target);
    // Portable kernels include no system header and have C linkage.
    const bool portable = module.source().language() == v1::LANGUAGE_PORTABLE;
    RtcProgram program(api_, unit.text(),
                       portable ? std::vector<StandIn>() : StandIns(module.source(), api_.backend));
    CheckChip(target.arch());
    if (!portable) {
      for (const std::string& name : module.kernels()) program.AddName(name);
    }
    const int status = program.Compile(Options(module.source(), unit, target));
    if (status != 0) throw Failure(unit, target, status, program.Log());

    v1::Binary binary;
    binary.set_code(program.Code());
    const std::vector<v1::CompiledKernel> kernels =
        api_.is_hip() ? ReadAmdKernels(binary.code()) : ReadPtxasKernels(program.Log());
    for (const std::string& name : module.kernels()) {
      *binary.add_kernels() =
          Select(unit, name, portable ? name : program.LoweredName(name), kernels);
    }
    return binary;
  }

 private:
  // hipRTC crashes on a chip that is newer than itself.
  void CheckChip(const std::string& arch) {
    if (!known_chips_) known_chips_ = api_.KnownChips();
    const std::string chip = arch.substr(0, arch.find(':'));
    if (known_chips_->empty() || known_chips_->contains(chip)) return;
    throw CompileError(
        false,
        fmt::format("{} does not know {}. Install a newer ROCm, and set ROCM_PATH to where it is.",
                    api_.Version(), chip));
  }

  std::vector<std::string> Options(const v1::SourceTree& source, const TranslationUnit& unit,
                                   const v1::DeviceProfile& target) const {
    std::vector<std::string> options;
    if (api_.is_hip()) {
      options = {"--offload-arch=" + target.arch()};
    } else {
      const std::pair version(api_.major, api_.minor);
      options = {"--ptxas-options=-v"};
      // A source may ask for a target such as sm_90a, and NVRTC 12 refuses to be given two.
      if (std::ranges::none_of(source.options(), [](const std::string& option) {
            return option.starts_with("--gpu-architecture=");
          })) {
        options.push_back("--gpu-architecture=" + target.arch());
      }
      // Its cache is in the driver, which it would start. A hit would also have no resources.
      if (version >= std::pair(12, 9)) options.emplace_back("--no-cache");
      if (version >= std::pair(12, 4) && source.language() == v1::LANGUAGE_PORTABLE) {
        options.emplace_back("--minimal");
      }
    }
    for (const fs::path& path : unit.IncludeDirectories()) options.push_back("-I" + path.string());
    for (const fs::path& path : toolkit_directories_) options.push_back("-I" + path.string());

    bool has_standard = false;
    for (const std::string& option : source.options()) {
      has_standard |= option.starts_with("-std") || option.starts_with("--std");
      // The same job must run on either vendor. NVRTC always optimises, and has no option for it.
      if (option == "-ffast-math" || option == "--use_fast_math" || option == "-use_fast_math") {
        options.emplace_back(api_.is_hip() ? "-ffast-math" : "--use_fast_math");
      } else if (api_.is_hip() || (option != "-O2" && option != "-O3")) {
        options.push_back(option);
      }
    }
    if (!has_standard) options.emplace_back("-std=c++17");
    return options;
  }

  CompileError Failure(const TranslationUnit& unit, const v1::DeviceProfile& target, int status,
                       const std::string& log) const {
    // NVRTC may leave the assembler's complaint out of the log, but keeps its figures.
    for (const v1::CompiledKernel& kernel : ReadPtxasKernels(log)) {
      v1::Launch smallest;
      for (v1::Extent* extent : {smallest.mutable_grid(), smallest.mutable_block()}) {
        extent->set_x(1);
        extent->set_y(1);
        extent->set_z(1);
      }
      if (const auto error = FitError(target, smallest, kernel)) return {true, *error};
    }
    CompileError failure = unit.Failure(log);
    if (*failure.what() != '\0') return failure;
    return {false, fmt::format("{} failed for {} without a log: {}", api_.Version(), target.arch(),
                               api_.error_name(status))};
  }

  const RtcApi api_;
  const std::vector<fs::path> toolkit_directories_;
  std::optional<std::set<std::string>> known_chips_;
};

}  // namespace

std::unique_ptr<Compiler> OpenRtcCompiler(v1::Backend backend) {
  return std::make_unique<RtcCompiler>(backend);
}

}  // namespace tuner
