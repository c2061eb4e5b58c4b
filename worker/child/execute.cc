#include "worker/child/execute.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string>
#include <vector>

#include "common/base/error.h"
#include "common/base/files.h"
#include "worker/command_files.h"

namespace tuner {
namespace {

void PrepareFiles(const v1::ChildRequest::Execute& request) {
  // No run may pass on what an earlier one wrote.
  for (const std::string& path : request.stale()) fs::remove(path);
  fs::remove_all(kRunFolder);
  fs::create_directories(kTraceFolder);
  const Descriptor output(open(kStdoutFile, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  if (dup2(output.get(), STDOUT_FILENO) < 0) ThrowErrno(kStdoutFile);
}

}  // namespace

void Execute(const v1::ChildRequest::Execute& request) {
  try {
    PrepareFiles(request);
    // These suit a runner, but a program may have many streams, and starts many times.
    unsetenv("CUDA_DEVICE_MAX_CONNECTIONS");
    unsetenv("CUDA_CACHE_DISABLE");
    for (const auto& variable : request.environment()) {
      setenv(variable.first.c_str(), variable.second.c_str(), 1);
    }
    // Builds fill every core, and must not delay a program that is being timed.
    if (!request.uses_gpu()) setpriority(PRIO_PROCESS, 0, 10);
    std::signal(SIGPIPE, SIG_DFL);
    std::vector<std::string> words(request.words().begin(), request.words().end());
    std::vector<char*> argv;
    argv.reserve(words.size() + 1);
    for (std::string& word : words) argv.push_back(word.data());
    argv.push_back(nullptr);
    execvp(words.at(0).c_str(), argv.data());
    ThrowErrno(
        fmt::format("cannot start {}, which must be among the job's files or on the worker's PATH",
                    words.front()));
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
  }
  _exit(127);
}

}  // namespace tuner
