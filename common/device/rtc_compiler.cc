#include <algorithm>

#include "common/device/backends.h"
#include "common/device/disassembly.h"
#include "common/device/kernel_resources.h"
#include "common/device/kernel_symbols.h"
#include "common/device/limits.h"
#include "common/device/offline_compiler.h"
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
  std::string Ptx() const {
    const std::string text = Fetch(api_.ptx_size, api_.ptx);
    return text.substr(0, text.find('\0'));
  }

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

class RtcCompiler final : public Compiler {
 public:
  explicit RtcCompiler(v1::Backend backend)
      : api_(backend), toolkit_directories_(api_.IncludeDirectories()) {}

 private:
  v1::Binary Translate(const v1::Module& module, const fs::path& root,
                       const v1::DeviceProfile& target, bool with_assembly) override {
    if (module.source().offline()) return CompileOffline(module, root, target, with_assembly);
    const TranslationUnit unit(module, root, target);
    // Portable kernels include no system header and have C linkage.
    const bool portable = module.source().language() == v1::LANGUAGE_PORTABLE;
    RtcProgram program(api_, unit.text(),
                       portable ? std::vector<StandIn>() : StandIns(module.source(), api_.backend));
    CheckChip(target.arch());
    if (!portable) {
      for (const std::string& name : module.kernels()) program.AddName(name);
    }
    const std::vector<std::string> options = Options(module.source(), unit, target);
    const int status = program.Compile(options);
    if (status != 0) throw Failure(unit, target, status, program.Log());

    v1::Binary binary;
    binary.set_code(program.Code());
    const std::vector<v1::CompiledKernel> kernels =
        api_.is_hip() ? ReadAmdKernels(binary.code()) : ReadPtxasKernels(program.Log());
    for (const std::string& name : module.kernels()) {
      *binary.add_kernels() =
          SelectKernel(unit, name, portable ? name : program.LoweredName(name), kernels);
    }
    unit.RecordFlags(options, binary);
    if (with_assembly) {
      binary.set_assembly(api_.is_hip() ? DisassembleAmd(binary.code(), target.arch())
                                        : program.Ptx());
    }
    return binary;
  }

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
    std::ranges::copy(unit.Options(), std::back_inserter(options));
    for (const fs::path& path : toolkit_directories_) options.push_back("-I" + path.string());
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
