#pragma once

#include <cstdint>
#include <string>

#include "tuner/v1/job.pb.h"

namespace tuner {

inline bool IsFp8Type(v1::DataType type) {
  return type >= v1::DATA_TYPE_F8_E4M3 && type <= v1::DATA_TYPE_F8_E5M2_FNUZ;
}

// Where a batch of matrices lies. A line is a row, or a column if they are column-major.
struct MatrixLayout {
  int64_t count() const { return (matrices - 1) * stride + (lines - 1) * leading + length; }
  bool is_dense() const { return count() == matrices * lines * length; }
  int64_t row_step() const { return column_major ? 1 : leading; }
  int64_t column_step() const { return column_major ? leading : 1; }

  bool column_major;
  // 1, with a stride of 0, if the whole batch shares one.
  int64_t matrices;
  int64_t stride;
  int64_t lines;
  int64_t leading;
  int64_t length;
};

// A GEMM that is possible and within the limits, with its defaults filled in.
struct GemmSizes {
  // Throws InputError for any other.
  explicit GemmSizes(const v1::Gemm& gemm);

  bool has_c() const { return beta != 0; }
  // 0 without a bias.
  int64_t bias_count() const;
  // True for types and scales that none of our own kernels has.
  bool only_libraries() const;

  // Such as "gemm-f16-TN-128x768x3072". Different GEMMs have different names.
  std::string Name() const;

  v1::DataType type;
  v1::DataType output_type;
  int64_t m;
  int64_t n;
  int64_t k;
  int64_t batch;
  MatrixLayout a;
  MatrixLayout b;
  MatrixLayout d;
  float alpha;
  float beta;
  v1::Gemm::Bias bias;
  v1::Gemm::Activation activation;
  bool constant_b;
  bool open_m;
  // `type` is then A's alone.
  v1::DataType b_type;
  v1::DataType bias_type;
  v1::Gemm::Scaling scaling;
  // Only ever with fp32 inputs.
  bool tf32;
};

// Logs give the two kinds of fp8 one name, and no chip has both. Makes them the device's kind.
void UseDeviceFp8(v1::Gemm& gemm, const v1::DeviceProfile& device);

}  // namespace tuner
