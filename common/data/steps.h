#pragma once

// Questions about a Program's steps.

#include <algorithm>

#include "tuner/v1/program.pb.h"

namespace tuner {

// Whether any step, set-up or timed, passes `test`.
template <typename Test>
bool HasStep(const v1::Program& program, const Test& test) {
  return std::ranges::any_of(program.setup(), test) || std::ranges::any_of(program.steps(), test);
}

// As a whole model has, and no one operator or kernel.
inline bool HasManyModules(const v1::Program& program) { return program.modules_size() > 4; }

}  // namespace tuner
