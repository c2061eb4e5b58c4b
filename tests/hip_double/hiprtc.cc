// hipRTC's functions, over the host's clang.

#include <fcntl.h>
#include <sys/wait.h>

#include <algorithm>
#include <map>

#include "common/base/error.h"
#include "common/base/process.h"
#include "tests/hip_double/endings.h"
#include "tests/hip_double/host_object.h"
#include "tests/hip_double/rewrite.h"

struct _hiprtcProgram {
  std::string source;
  std::string name;
  std::map<std::string, std::string> headers;
  std::vector<std::string> expressions;

  std::string log;
  std::string code;
  std::map<std::string, std::string> symbols;
};

namespace hip_double {
namespace {

namespace fs = std::filesystem;

// Throws its log if it fails.
void RunClang(const fs::path& directory, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), DOUBLE_COMPILER);
  const fs::path log = directory / "log";
  const tuner::Descriptor file(open(log.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  const pid_t clang =
      tuner::Spawn(arguments, {.descriptors = {{2, file.get()}}, .directory = directory});
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(clang, &status, 0));
  if (status != 0) throw tuner::Error("{}", tuner::ReadFile(log));
}

std::string Preprocess(const _hiprtcProgram& program, const fs::path& directory,
                       const std::string& arch, std::vector<std::string> options) {
  for (const auto& [name, text] : program.headers) {
    const fs::path path = directory / "include" / name;
    fs::create_directories(path.parent_path());
    tuner::WriteFile(path, text);
  }
  std::string source = program.source + "\n";
  for (const std::string& expression : program.expressions) source += Declare(expression);
  tuner::WriteFile(directory / program.name, source);

  const int wave = std::erase(options, "-mwavefrontsize64") > 0 ? 64 : WaveSize(arch);
  std::vector<std::string> arguments = {"-E",
                                        "-xc++",
                                        program.name,
                                        "-opreprocessed",
                                        "-nostdinc",
                                        "-Iinclude",
                                        "-include",
                                        DOUBLE_BUILTINS,
                                        fmt::format("-DHIP_DOUBLE_ROCM={}", RocmVersion()),
                                        fmt::format("-DHIP_DOUBLE_WAVE={}", wave),
                                        fmt::format("-DHIP_DOUBLE_ARCH=\"{}\"", arch),
                                        fmt::format("-D__{}__", Chip(arch))};
  arguments.insert(arguments.end(), options.begin(), options.end());
  RunClang(directory, arguments);
  return tuner::ReadFile(directory / "preprocessed");
}

void Compile(_hiprtcProgram& program, std::span<const char*> given) {
  constexpr std::string_view kTarget = "--offload-arch=";
  std::string arch = Arch();
  std::vector<std::string> options;
  std::vector<std::string> build = {"kernels.ii", "-okernels.so", "-std=c++17", "-O1",
                                    "-march=native", "-fno-math-errno", "-fno-strict-aliasing",
                                    "-fno-exceptions", "-fPIC", "-fvisibility=hidden", "-shared",
                                    "-nostdlib", "-Wno-everything",
                                    // The host's clang words this error as the real compiler does.
                                    "-Wframe-larger-than=131056", "-Werror=frame-larger-than"};
  for (const std::string_view option : given) {
    if (option.starts_with(kTarget)) {
      arch = option.substr(kTarget.size());
    } else {
      options.emplace_back(option);
      if (option.starts_with("-std=")) build.emplace_back(option);
    }
  }

  const tuner::TemporaryDirectory directory;
  const std::string source = Preprocess(program, directory.path(), arch, options);
  if (source.find("hip_double_hang_compiler") != std::string::npos) Hang();
  if (source.find("hip_double_crash_compiler") != std::string::npos) {
    fmt::print(stderr, "LLVM ERROR: Cannot select: intrinsic %llvm.amdgcn.mfma.f32.16x16x4f32\n");
    std::abort();
  }
  tuner::WriteFile(directory.path() / "kernels.ii", Rewrite(source, program.expressions));
  RunClang(directory.path(), build);

  program.code = tuner::ReadFile(directory.path() / "kernels.so");
  const HostObject object(program.code);
  for (const HostKernel& kernel : object.kernels()) {
    if (kernel.SharedBytes() > kSharedBytes) {
      throw tuner::Error("error: local memory ({}) exceeds limit ({}) in function '{}'\n",
                         kernel.SharedBytes(), kSharedBytes, kernel.symbol);
    }
    program.symbols[kernel.entry.expression] = kernel.symbol;
  }
  AddMetadata(program.code, object.kernels());
}

}  // namespace
}  // namespace hip_double

hiprtcResult hiprtcVersion(int* major, int* minor) {
  *major = 9;
  *minor = 0;
  return HIPRTC_SUCCESS;
}

const char* hiprtcGetErrorString(hiprtcResult result) {
  return result == HIPRTC_ERROR_COMPILATION ? "HIPRTC_ERROR_COMPILATION"
                                            : "HIPRTC_ERROR_INVALID_INPUT";
}

hiprtcResult hiprtcCreateProgram(hiprtcProgram* program, const char* source, const char* name,
                                 int count, const char** headers, const char** names) {
  _hiprtcProgram created{source, name};
  for (int i = 0; i < count; ++i) {
    if (headers[i][0] == '\0') return HIPRTC_ERROR_INVALID_INPUT;
    created.headers[names[i]] = headers[i];
  }
  *program = new _hiprtcProgram(std::move(created));
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcDestroyProgram(hiprtcProgram* program) {
  delete *program;
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcAddNameExpression(hiprtcProgram program, const char* expression) {
  if (std::ranges::count(program->expressions, expression) == 0) {
    program->expressions.emplace_back(expression);
  }
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcCompileProgram(hiprtcProgram program, int count, const char** options) {
  try {
    hip_double::Compile(*program, {options, static_cast<size_t>(count)});
    return HIPRTC_SUCCESS;
  } catch (const std::exception& error) {
    program->log = error.what();
    return HIPRTC_ERROR_COMPILATION;
  }
}

hiprtcResult hiprtcGetLoweredName(hiprtcProgram program, const char* expression,
                                  const char** symbol) {
  const auto found = program->symbols.find(expression);
  if (found == program->symbols.end()) return HIPRTC_ERROR_NAME_EXPRESSION_NOT_VALID;
  *symbol = found->second.c_str();
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcGetProgramLogSize(hiprtcProgram program, size_t* size) {
  *size = program->log.size();
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcGetProgramLog(hiprtcProgram program, char* log) {
  std::ranges::copy(program->log, log);
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcGetCodeSize(hiprtcProgram program, size_t* size) {
  *size = program->code.size();
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcGetCode(hiprtcProgram program, char* code) {
  std::ranges::copy(program->code, code);
  return HIPRTC_SUCCESS;
}
