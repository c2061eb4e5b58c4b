// A GEMM as BLAS states it, and its translation to and from ours.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tuner/v1/operator.pb.h"

namespace tuner {

// Column-major: D is m x n. Ours is row-major, so its A and M are the B and n of this one.
struct BlasCall {
  struct Matrix {
    bool transposed = false;
    v1::DataType type = v1::DATA_TYPE_UNSPECIFIED;
    // Absent: no gap.
    std::optional<int64_t> leading;
    std::optional<int64_t> stride;
  };

  double Flops() const;
  // Fills in every leading dimension and stride. Throws InputError if no library would take it.
  void Complete();

  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  int64_t batch = 1;
  Matrix a;
  Matrix b;
  Matrix c;
  Matrix d;
  float alpha = 1;
  float beta = 0;
  // A bias has one value for each of the m rows.
  std::optional<v1::DataType> bias;
  v1::Gemm::Activation activation = v1::Gemm::ACTIVATION_NONE;
  v1::Gemm::Scaling scaling = v1::Gemm::SCALING_NONE;
  bool tf32 = false;
};

// Calls that do the same give the same message. Throws InputError if it cannot be tuned.
v1::Gemm ToGemm(const BlasCall& complete);

// Complete. Nothing if BLAS cannot state it.
std::optional<BlasCall> ToBlasCall(const v1::Gemm& gemm);

// The names of hipBLASLt and rocBLAS, such as "bf16_r". A type that cannot be tuned has none.
std::optional<v1::DataType> BlasTypeNamed(std::string_view name);
std::string_view BlasTypeName(v1::DataType type);

// What a reader makes of one call in a log.
struct LoggedCall {
  // As far as it was read.
  BlasCall call;
  // As in Work.library.
  std::string_view library;
  double count = 1;
  // Why it is skipped although it is whole.
  std::string untunable;

  // Releases differ in where their lines end, so some cuts show only beside the file's other lines.
  // A line is cut short if its `form_if_cut` is a proper prefix of another's `form`.
  std::string form;
  std::string form_if_cut;
};

}  // namespace tuner
