#include "client/gemm_flags.h"

#include <algorithm>

#include "client/option_values.h"

namespace tuner {
namespace {

using Text = const std::string&;

int64_t Size(Text text) { return static_cast<int64_t>(ParseWhole(text, 1, INT64_MAX)); }

constexpr GemmFlag kFlags[] = {
    {"-m", "M", "Instead of INPUT, one GEMM: the rows of A",
     [](Options& to, Text text) { to.gemm.m = Size(text); }},
    {"-n", "N", "The columns of B", [](Options& to, Text text) { to.gemm.n = Size(text); }},
    {"-k", "K", "The terms of each sum", [](Options& to, Text text) { to.gemm.k = Size(text); }},
    {"--col_a", nullptr, "A is column-major", [](Options& to, Text) { to.gemm.col_a = true; }},
    {"--col_b", nullptr, "B is column-major", [](Options& to, Text) { to.gemm.col_b = true; }},
    {"--dtype_a", "TYPE", "A's type: fp16 (the default), bf16 or fp32",
     [](Options& to, Text text) { to.gemm.dtype_a = CheckedGemmType(text); }},
    {"--dtype_b", "TYPE", "B's type",
     [](Options& to, Text text) { to.gemm.dtype_b = CheckedGemmType(text); }},
    {"--dtype_c", "TYPE", "The result's type",
     [](Options& to, Text text) { to.gemm.dtype_c = CheckedGemmType(text); }},
    {"--bias_vector", nullptr, "Add a bias to each row",
     [](Options& to, Text) { to.gemm.bias_vector = true; }},
};

}  // namespace

std::span<const GemmFlag> AllGemmFlags() { return kFlags; }

std::vector<std::string> RespellGemmFlags(int argc, char** argv) {
  std::vector<std::string> arguments(argv + 1, argv + argc);
  for (std::string& argument : arguments) {
    const std::string longer = "-" + argument.substr(0, argument.find('='));
    if (argument.starts_with('-') && std::ranges::count(kFlags, longer, &GemmFlag::name) > 0) {
      argument.insert(0, "-");
    }
  }
  std::ranges::reverse(arguments);
  return arguments;
}

}  // namespace tuner
