#pragma once

#include <span>
#include <string_view>

#include "common/expr/datum.h"

namespace tuner::expr {

// A built-in function.
struct Function {
  std::string_view name;
  size_t min_arguments;
  size_t max_arguments;
  // No argument is an error.
  Datum (*call)(std::span<const Datum> arguments, Arena& arena);
};

std::span<const Function> Functions();

// A number without its fraction, as an integer.
Datum Truncate(Datum number);

}  // namespace tuner::expr
