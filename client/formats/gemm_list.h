#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/base/files.h"
#include "tuner/v1/job.pb.h"

namespace tuner {

// The flags of AMD's tune_gemm script. Its lists leave the types and the bias to them.
struct GemmFlags {
  bool operator==(const GemmFlags&) const = default;
  // Whether any is set that only makes sense without a list.
  bool DescribeShape() const { return m != 0 || n != 0 || k != 0 || col_a || col_b; }

  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  bool col_a = false;
  bool col_b = false;
  // Empty: fp16.
  std::string dtype_a;
  std::string dtype_b;
  std::string dtype_c;
  bool bias_vector = false;
};

// Returns `name` if tune_gemm has a type of that name. Throws InputError.
std::string CheckedGemmType(std::string_view name);

bool ResemblesGemmList(std::string_view text);

// Reads tune_gemm's input or output. Equal GEMMs become one, with a weight, and those of a type
// that cannot be tuned are listed as skipped. Throws InputError.
v1::JobSpec ParseGemmList(const std::string& text, const fs::path& path, const GemmFlags& flags);

// The one GEMM that the flags describe. Throws InputError.
v1::JobSpec GemmOfFlags(const GemmFlags& flags);

}  // namespace tuner
