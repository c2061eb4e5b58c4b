#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "common/library/site.h"

namespace tuner {

// What PyTorch gives the libraries on each vendor's largest GPUs. A solution that needs more would
// be of no use there.
inline constexpr size_t kRocmGemmWorkspaceBytes = size_t{76} << 20;
inline constexpr size_t kCudaGemmWorkspaceBytes = size_t{32} << 20;

// A GEMM as BLAS sees it. Its D is column-major, so A and B have changed places, as have M and N.
struct BlasGemm {
  struct Matrix {
    v1::DataType type;
    bool transposed;
    // As it is stored, column by column.
    int64_t rows;
    int64_t columns;
    int64_t leading;
    int64_t stride;
    void* address;
  };

  BlasGemm(const v1::Gemm& gemm, const CallBuffers& buffers);

  int64_t m;
  int64_t n;
  int64_t k;
  int64_t batch;
  float alpha;
  float beta;
  Matrix a;
  Matrix b;
  Matrix d;
  // D itself if beta is 0.
  Matrix c;
  bool tf32;
};

// Nothing unless all of the text is a decimal number.
std::optional<int> ParseSolutionIndex(const std::string& text);

}  // namespace tuner
