// What the doubles compute, on the host, in which the double of HIP keeps its device's memory.
#pragma once

#include <cstdint>

namespace library_doubles {

enum class Type { kF32, kF16, kBf16, kE4m3, kE5m2, kE4m3Fnuz, kE5m2Fnuz };

float Load(const void* from, int64_t place, Type type);
// To nearest, and to the largest number if it is too large.
void Store(void* to, int64_t place, Type type, float value);

// Column-major.
struct Matrix {
  const void* data = nullptr;
  Type type = Type::kF32;
  int64_t leading = 0;
  int64_t stride = 0;
  bool transposed = false;
};

struct Scale {
  const float* data = nullptr;
  bool is_vector = false;
};

// D = activation(alpha * scales * A * B + beta * C + bias), as BLAS has it.
struct Gemm {
  enum class Activation { kNone, kRelu, kGelu, kSwish };

  void Run(int lost_terms) const;

  int64_t m, n, k, batch;
  float alpha, beta;
  Matrix a, b, c, d;
  // One for each row of D.
  Matrix bias;
  Scale scale_a, scale_b;
  Activation activation = Activation::kNone;
};

}  // namespace library_doubles
