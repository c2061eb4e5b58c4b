#include "worker/daemon/confinement.h"

#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "common/base/error.h"
#include "common/device/environment.h"
#include "worker/daemon/named_libraries.h"
#include "worker/daemon/toolkits.h"

namespace tuner {
namespace {

constexpr uint64_t kGibibyte = uint64_t{1} << 30;
constexpr uint64_t kCompilerMemoryBytes = 8 * kGibibyte;

constexpr std::array kNeededVariables = {
    "PATH", "LD_LIBRARY_PATH", "CONDA_PREFIX", "*_VISIBLE_DEVICES", "TUNER_*_LIBRARY",
    "TUNER_PCI_DEVICES", "*SAN_OPTIONS",
    // AMD.
    "AMD_*", "DEBUG_CLR_*", "DEBUG_HIP_*", "GPU_*", "HIP_*", "HIPBLASLT_*", "HIPRTC_*", "HSA_*",
    "HSAKMT_*", "LLVM_PATH", "MIOPEN_*", "ROC_*", "ROCBLAS_*", "ROCM_*", "ROCR_*", "TENSILE_*",
    // NVIDIA.
    "CUBLAS_*", "CUDA_*", "CUDNN_*", "NVIDIA_TF32_OVERRIDE",
    // OpenCL.
    "OCL_*", "OPENCL_*", "POCL_*", "RUSTICL_*"};
// Such as GPU_CLOUD_API_KEY.
constexpr std::array kSecretVariables = {"*KEY*", "*TOKEN*", "*SECRET*", "*PASSW*", "*CREDENTIAL*"};
// Whoever has just logged a program's calls, or loaded tuned results, may still have these set.
// They would slow every call, or change the library's default choice.
constexpr std::array kLibrarySwitches = {
    "HIPBLASLT_LOG_*",      "HIPBLASLT_TUNING_*",
    "ROCBLAS_LAYER",        "ROCBLAS_*OVERRIDE_PATH",
    "CUBLASLT_LOG_*",       "MIOPEN_ENABLE_LOGGING*",
    "MIOPEN_FIND_ENFORCE",  "CUDNN_LOG*",
    "MIOPEN_TF32_OVERRIDE", "HIPBLASLT_OVERRIDE_COMPUTE_TYPE_XF32"};

bool Matches(const std::string& name, const auto& patterns) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
  });
}

std::map<std::string, std::string> PassedOn(const SandboxOptions& options) {
  std::map<std::string, std::string> passed = VariablesForLibraries(options.libraries);
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string name(text.substr(0, text.find('=')));
    if (Matches(name, kLibrarySwitches) && !Matches(name, options.variables)) continue;
    if (options.off || (Matches(name, options.variables) && name != "TUNER_CREDENTIAL") ||
        (Matches(name, kNeededVariables) && !Matches(name, kSecretVariables))) {
      passed.emplace(name, text.substr(text.find('=') + 1));
    }
  }
  return passed;
}

std::vector<fs::path> Existing(std::vector<fs::path> paths) {
  for (fs::path& path : paths) {
    std::error_code error;
    const fs::path real = fs::canonical(path, error);
    if (error)
      throw InputError("cannot admit {} to the sandbox: {}", path.string(), error.message());
    path = real;
  }
  return paths;
}

void RefuseToExpose(const std::vector<fs::path>& secrets, const std::vector<fs::path>& granted) {
  for (const fs::path& secret : secrets) {
    std::error_code absent;
    const fs::path real = fs::canonical(secret, absent);
    for (const fs::path& tree : granted) {
      if (absent || std::ranges::mismatch(tree, real).in1 != tree.end()) continue;
      throw InputError("jobs could read {}, since the sandbox admits {}; keep it somewhere else",
                       secret.string(), tree.string());
    }
  }
}

}  // namespace

Confinement::Confinement(const SandboxOptions& options, const fs::path& sources,
                         const fs::path& blobs)
    : off_(options.off),
      allows_commands_(options.allows_commands),
      environment_(PassedOn(options)),
      command_{SiblingProgram("tuner-child")} {
  if (off_) return;
  const uint64_t host_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  const bool is_chosen = options.memory_bytes != 0;
  memory_bytes_ = is_chosen ? options.memory_bytes : host_bytes / 4 * 3;
  rules_ = {.readable = Existing(options.readable),
            .writable = Existing(options.writable),
            .sources = fs::absolute(sources),
            .blobs = fs::absolute(blobs),
            .compiler_memory_bytes =
                is_chosen ? memory_bytes_ : std::min(memory_bytes_, kCompilerMemoryBytes)};
  std::ranges::copy(FindToolkits(environment_), std::back_inserter(rules_.readable));
  RefuseToExpose(options.secrets, rules_.readable);
  RefuseToExpose(options.secrets, rules_.writable);
  std::ranges::copy(rules_.ToArguments(), std::back_inserter(command_));
  SandboxRules wider = rules_;
  if (allows_commands_)
    std::ranges::copy(FindPrograms(Variable("PATH")), std::back_inserter(wider.readable));
  RefuseToExpose(options.secrets, wider.readable);
  std::ranges::copy(wider.ToArguments(), std::back_inserter(command_for_programs_));
}

std::map<std::string, std::string> Confinement::Environment(const fs::path& scratch) const {
  std::map<std::string, std::string> environment = RuntimeEnvironment(scratch);
  if (!off_) environment["HOME"] = fs::absolute(scratch);
  // MIOpen's compiled kernels and findings are then removed with the child.
  environment["MIOPEN_USER_DB_PATH"] = fs::absolute(scratch) / "miopen";
  environment["MIOPEN_CUSTOM_CACHE_DIR"] = fs::absolute(scratch) / "miopen";
  environment.insert(environment_.begin(), environment_.end());
  return environment;
}

std::string Confinement::Variable(const std::string& name) const {
  const auto entry = environment_.find(name);
  return entry == environment_.end() ? "" : entry->second;
}

std::vector<std::string> Confinement::Describe() const {
  if (off_) return {"NOT in force, by --no-sandbox; a job can do all that the worker can"};
  return {
      fmt::format("memory: at most {:.3g} GiB a child, and {:.3g} GiB a HIP or CUDA compiler",
                  1.0 * memory_bytes_ / kGibibyte, 1.0 * rules_.compiler_memory_bytes / kGibibyte),
      "environment: only the runtimes' own variables"};
}

}  // namespace tuner
