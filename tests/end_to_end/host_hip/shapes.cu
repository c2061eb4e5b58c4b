// Holds the headers of export_test.cc against plain loops, on integers, whose sums are exact.

// A program's own macros must neither break the kernels nor be lost to them.
#define THREADS "mine"
#include "convolution.h"
#include "gemm.h"
static_assert(sizeof THREADS == sizeof "mine");
#ifdef GEMM_N
#error a module's macro is still defined
#endif

#define REQUIRE(condition) \
  if (!(condition)) std::exit(std::fprintf(stderr, "line %d: %s\n", __LINE__, #condition))

template <typename T>
T* Random(size_t count) {
  void* memory;
  hipMalloc(&memory, count * sizeof(T));
  std::generate_n(static_cast<T*>(memory), count, [] { return T(std::rand() % 5 - 2); });
  return static_cast<T*>(memory);
}

void CheckGemm() {
  using namespace tuned;
  constexpr int kM = 70, kN = 40, kK = 520, kLeading = 523;
  _Float16 *a = Random<_Float16>(kM * kLeading), *b = Random<_Float16>(kK * kN);
  float *c = Random<float>(kM * kN), *d = Random<float>(kM * kN);
  Gemm gemm = {Type::f16, kM, kN, kK, {false, kLeading}, {true}, {}, Type::f32, 1, 2, -1};
  const Buffers buffers = {a, b, c, d};
  Plan plan;
  REQUIRE(plan.Run(buffers) == Status::unknown_shape);
  REQUIRE(plan.Prepare(gemm, buffers) == Status::ok);
  for (const int m : {kM, 1, 2, 3, 19, 20, 21, 3}) {
    std::fill_n(d, kM * kN, 0.5f);
    REQUIRE(plan.Run(m, buffers) == Status::ok);
    for (int i = 0; i < kM * kN; ++i) {
      float sum = 0;
      for (int k = 0; k < kK; ++k) sum += float(a[i / kN * kLeading + k] * b[i % kN * kK + k]);
      REQUIRE(d[i] == (i / kN < m ? 2 * sum - c[i] : 0.5f));
    }
  }
  REQUIRE(plan.Run(kM + 1, buffers) == Status::unknown_shape);
  REQUIRE(plan.Run(0, buffers) == Status::unknown_shape);
  REQUIRE(plan.Run({a, b, nullptr, d}) == Status::bad_buffer);
  REQUIRE(plan.Run({a + 1, b, c, d}) == Status::bad_buffer);
  gemm.a.leading = 0;
  REQUIRE(plan.Prepare(gemm, buffers) == Status::unknown_shape);
  REQUIRE(plan.Run(buffers) == Status::unknown_shape);
}

void CheckConvolution() {
  using namespace conv;
  constexpr int kSide = 6, kIn = 8, kOut = 12;
  float *input = Random<float>(kSide * kSide * kIn), *weights = Random<float>(kOut * 9 * kIn);
  float* output = Random<float>(kSide * kSide * kOut);
  Convolution shape = {Type::f32, Layout::nhwc, 1, kIn, kSide, kSide, kOut, 3, 3, 1, 1};
  Buffers buffers;
  buffers.input = input;
  buffers.weights = weights;
  buffers.output = output;
  Plan plan;
  REQUIRE(plan.Prepare(shape, buffers) == Status::ok && plan.Run(buffers) == Status::ok);
  for (int i = 0; i < kSide * kSide * kOut; ++i) {
    float sum = 0;
    for (int k = 0; k < 9 * kIn; ++k) {
      const unsigned y = i / kOut / kSide + k / kIn / 3 - 1, x = i / kOut % kSide + k / kIn % 3 - 1;
      if (y >= kSide || x >= kSide) continue;
      sum += input[(y * kSide + x) * kIn + k % kIn] * weights[i % kOut * 9 * kIn + k];
    }
    REQUIRE(output[i] == sum);
  }
  shape.stride_width = 2;
  REQUIRE(plan.Prepare(shape, buffers) == Status::unknown_shape);
}

int main() {
  CheckGemm();
  CheckConvolution();
}
