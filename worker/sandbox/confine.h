#pragma once

#include <string>
#include <vector>

#include "worker/sandbox/rules.h"

namespace tuner {

struct ChildRole {
  bool compiles = false;
  bool runs = false;
  bool uses_opencl = false;
  // It becomes a job's own program, which may start others.
  bool executes = false;
  bool sees_gpus = true;
};

// Confines this process for good. It must have one thread, and its own scratch directory as the
// working one. Returns a line for each measure, saying whether the kernel could put it in force.
std::vector<std::string> Confine(const SandboxRules& rules, ChildRole role);

}  // namespace tuner
