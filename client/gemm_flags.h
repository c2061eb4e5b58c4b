// The flags of AMD's tune_gemm script, for the commands that take an INPUT.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "client/commands.h"

namespace tuner {

struct GemmFlag {
  const char* name;
  // Null for a flag that takes no value.
  const char* value_name;
  const char* help;
  // Throws InputError.
  void (*store)(Options& options, const std::string& value);
};

std::span<const GemmFlag> AllGemmFlags();

// The arguments in the order that CLI11 takes them, last first. tune_gemm gives long names such as
// -col_a a single dash, which CLI11 does not allow, so these get a second.
std::vector<std::string> RespellGemmFlags(int argc, char** argv);

}  // namespace tuner
