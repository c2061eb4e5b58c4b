#include "common/device/offline_compiler.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <regex>
#include <sstream>
#include <vector>

#include "common/base/process.h"
#include "common/device/kernel_resources.h"
#include "common/device/kernel_symbols.h"

namespace tuner {
namespace {

using Words = std::vector<std::string>;

const char* NameOf(v1::Backend backend) { return backend == v1::BACKEND_HIP ? "hipcc" : "nvcc"; }

// Empty if there is none.
fs::path Find(v1::Backend backend) {
  const bool is_hip = backend == v1::BACKEND_HIP;
  std::vector<fs::path> directories;
  for (const char* variable :
       {is_hip ? "ROCM_PATH" : "CUDA_PATH", is_hip ? "HIP_PATH" : "CUDA_HOME"}) {
    if (const char* prefix = std::getenv(variable)) directories.push_back(fs::path(prefix) / "bin");
  }
  const char* path = std::getenv("PATH");
  std::istringstream list(path == nullptr ? "" : path);
  for (std::string directory; std::getline(list, directory, ':');)
    directories.emplace_back(directory);
  directories.emplace_back(is_hip ? "/opt/rocm/bin" : "/usr/local/cuda/bin");
  for (const fs::path& directory : directories) {
    fs::path file = directory / NameOf(backend);
    if (file.is_absolute() && access(file.c_str(), X_OK) == 0) return file;
  }
  return {};
}

struct Ran {
  int status;
  std::string log;
};

// Not Spawn: all that a compiler starts must stay in our process group, which a timeout kills.
Ran Run(const fs::path& program, Words words, const fs::path& directory) {
  words.insert(words.begin(), program);
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, directory.c_str());
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "log", O_WRONLY | O_CREAT | O_TRUNC,
                                   0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t pid = 0;
  const int error = posix_spawn(&pid, program.c_str(), &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    errno = error;
    ThrowErrno("cannot run " + program.string());
  }
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
  return {status, ReadFile(directory / "log")};
}

// The other vendor's headers, so that a kernel without host code compiles for both.
void WriteStandIns(const fs::path& directory, bool is_hip) {
  const auto write = [&](const char* cuda, const char* hip, std::string_view more) {
    WriteFile(directory / (is_hip ? cuda : hip),
              fmt::format("#pragma once\n#include <{}>\n{}", is_hip ? hip : cuda, more));
  };
  fs::create_directories(directory / "hip");
  write("cuda_runtime.h", "hip/hip_runtime.h", TranslationUnit::Dialect());
  write("cuda_fp16.h", "hip/hip_fp16.h", "");
}

Words Flags(const TranslationUnit& unit, const v1::DeviceProfile& target) {
  Words flags = unit.Options();
  if (target.backend() == v1::BACKEND_HIP) {
    flags.insert(flags.begin(), {"--genco", "--offload-arch=" + target.arch(), "-O3"});
    return flags;
  }
  static const std::regex kChoosesChip("(-arch|--gpu-architecture|-gencode|--generate-code)(=.*)?");
  if (std::ranges::none_of(
          flags, [](const std::string& flag) { return std::regex_match(flag, kChoosesChip); })) {
    flags.insert(flags.begin(), "--gpu-architecture=" + target.arch());
  }
  flags.insert(flags.begin(), {"-cubin", "--ptxas-options=-v"});
  return flags;
}

// Of what a compiler keeps of its work.
std::string FindAssembly(const fs::path& directory) {
  for (const fs::path& file : fs::directory_iterator(directory)) {
    if (file.extension() == ".ptx" ||
        (file.extension() == ".s" &&
         file.filename().string().find("amdgcn") != std::string::npos)) {
      return ReadFile(file);
    }
  }
  return "";
}

}  // namespace

std::string OfflineCompilerVersion(v1::Backend backend) {
  const fs::path program = backend == v1::BACKEND_OPENCL ? "" : Find(backend);
  if (program.empty()) return "";
  try {
    const TemporaryDirectory directory;
    Words words = {"--version"};
    // Given no chip, hipcc would first start the runtime to look for one.
    if (backend == v1::BACKEND_HIP) words.emplace_back("--offload-arch=gfx906");
    const Ran ran = Run(program, words, directory.path());
    std::smatch version;
    if (!std::regex_search(ran.log, version, std::regex(R"((?:, V|HIP version: )([\d.]+))")))
      return "";
    return fmt::format("{} {}", NameOf(backend), version.str(1));
  } catch (const Error&) {
    // It lies outside the sandbox.
    return "";
  }
}

v1::Binary CompileOffline(const v1::Module& module, const fs::path& root,
                          const v1::DeviceProfile& target, bool with_assembly) {
  const bool is_hip = target.backend() == v1::BACKEND_HIP;
  const fs::path program = Find(target.backend());
  if (program.empty()) {
    throw CompileError(false,
                       fmt::format("this worker has no {}: put it on the PATH, or set {}",
                                   NameOf(target.backend()), is_hip ? "ROCM_PATH" : "CUDA_PATH"));
  }
  const TranslationUnit unit(module, root, target);
  const TemporaryDirectory directory;
  // nvcc includes its own by itself.
  std::string text = (is_hip ? "#include <hip/hip_runtime.h>\n" : "") + unit.text();
  for (int index = 0; index < module.kernels_size(); ++index) {
    text += MarkKernel(index, module.kernels(index));
  }
  WriteFile(directory.path() / TranslationUnit::kName, text);
  WriteStandIns(directory.path() / "stand_ins", is_hip);

  const Words flags = Flags(unit, target);
  Words words = flags;
  if (with_assembly) words.emplace_back("--save-temps");
  words.insert(words.end(), {"-Istand_ins", "-o", "object", "-x", is_hip ? "hip" : "cu",
                             TranslationUnit::kName});
  const Ran ran = Run(program, words, directory.path());
  if (ran.status != 0 || !fs::exists(directory.path() / "object")) {
    throw unit.Failure(fmt::format("{}\n{} made no object, and ended with {}", ran.log,
                                   NameOf(target.backend()), DescribeExit(ran.status)));
  }

  v1::Binary binary;
  // hipcc's is a bundle, whose last entry is the device's.
  const std::string object = ReadFile(directory.path() / "object");
  binary.set_code(object.substr(std::min(object.find("\177ELF"), object.size())));
  const std::vector<v1::CompiledKernel> kernels =
      is_hip ? ReadAmdKernels(binary.code()) : ReadPtxasKernels(ran.log);
  for (int index = 0; index < module.kernels_size(); ++index) {
    *binary.add_kernels() =
        SelectKernel(unit, module.kernels(index), MarkedSymbol(index, kernels), kernels);
  }
  unit.RecordFlags(flags, binary);
  if (with_assembly) binary.set_assembly(FindAssembly(directory.path()));
  return binary;
}

}  // namespace tuner
