#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

#include "common/base/files.h"

namespace tuner {

struct SpawnOptions {
  // Added to this process's environment, replacing what it has.
  std::map<std::string, std::string> environment;
  // The child's descriptor, and the one of ours that it gets. The rest of 0, 1 and 2 are /dev/null.
  std::map<int, int> descriptors;
  fs::path directory;
  // The kernel kills the child when the *thread* that started it ends, even by SIGKILL.
  bool dies_with_parent = true;
  // If not, `environment` is all that it has.
  bool inherits_environment = true;
};

// Executes `arguments[0]`, a path, in a session of its own: a terminal's Ctrl-C does not reach it,
// and its id also names its process group. The caller must reap it.
pid_t Spawn(const std::vector<std::string>& arguments, const SpawnOptions& options = {});

// "exit status 3" or "signal 11 (Segmentation fault)", from a status of waitpid.
std::string DescribeExit(int status);

}  // namespace tuner
