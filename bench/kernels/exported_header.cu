// The driver of bench/exported_header.py, which writes headers.h. It prints a line of JSON.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "headers.h"

#ifdef __NVCC__
#include <cuda_fp16.h>
#define GPU(name) cuda##name
#else
#include <hip/hip_fp16.h>
#define GPU(name) hip##name
#endif

#define REQUIRE(call) \
  if (static_cast<int>(call) != 0) std::exit(std::fprintf(stderr, "failed: %s\n", #call))

constexpr int kMaxM = 2048;
// Copies of the weights, which together are larger than any last-level cache.
constexpr int kCopies = 1 + (600 << 20) / (2 * LAYER_N * LAYER_K);

// From -2 to 2, so that sums are exact in any order.
__global__ void Fill(__half* to, size_t count, unsigned seed) {
  const size_t i = blockIdx.x * size_t{256} + threadIdx.x;
  unsigned long long bits = (i + 1) * 0x9e3779b97f4a7c15ULL + seed;
  bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9ULL;
  if (i < count) to[i] = __float2half(static_cast<int>((bits >> 33) % 5) - 2.0f);
}

__global__ void Reference(__half* d, const __half* a, const __half* b) {
  const size_t i = blockIdx.x * size_t{256} + threadIdx.x;
  const size_t row = i % kMaxM, column = i / kMaxM;
  float sum = 0;
  for (int k = 0; k < LAYER_K; ++k) {
    sum += __half2float(a[row * LAYER_K + k]) * __half2float(b[column * LAYER_K + k]);
  }
  d[row * LAYER_N + column] = __float2half(sum);
}

// Rows past `m` must still hold their poison.
__global__ void Compare(const __half* d, const __half* expected, int m, int* wrong) {
  const size_t i = blockIdx.x * size_t{256} + threadIdx.x;
  const bool right = i / LAYER_N < m ? __half2float(d[i]) == __half2float(expected[i])
                                     : __half_as_ushort(d[i]) == 0xffff;
  if (!right) wrong[m - 1] = 1;
}

__half* Random(size_t count, unsigned seed) {
  __half* memory;
  REQUIRE(GPU(Malloc)(&memory, 2 * count));
  Fill<<<(count + 255) / 256, 256>>>(memory, count, seed);
  return memory;
}

__half *a, *d, *weights[kCopies];

template <typename Plan, typename Gemm, typename Buffers>
Buffers Prepare(Plan& plan, int m, int copy) {
  Gemm gemm;
  gemm.m = m;
  gemm.n = LAYER_N;
  gemm.k = LAYER_K;
  gemm.b.column_major = gemm.constant_b = true;
  const Buffers buffers = {a, weights[copy], nullptr, d};
  REQUIRE(plan.Prepare(gemm, buffers));
  return buffers;
}

int CountWrongMs() {
  constexpr size_t kCount = size_t{kMaxM} * LAYER_N;
  __half* expected = Random(kCount, 0);
  Reference<<<kCount / 256, 256>>>(expected, a, weights[0]);
  int* wrong;
  REQUIRE(GPU(Malloc)(&wrong, kMaxM * sizeof(int)));
  REQUIRE(GPU(Memset)(wrong, 0, kMaxM * sizeof(int)));
  tuned::Plan plan;
  const auto buffers = Prepare<tuned::Plan, tuned::Gemm, tuned::Buffers>(plan, kMaxM, 0);
  for (int m = 1; m <= kMaxM; ++m) {
    REQUIRE(GPU(MemsetAsync)(d, 0xff, 2 * kCount));
    REQUIRE(plan.Run(m, buffers));
    Compare<<<kCount / 256, 256>>>(d, expected, m, wrong);
  }
  std::vector<int> flags(kMaxM);
  REQUIRE(GPU(Memcpy)(flags.data(), wrong, kMaxM * sizeof(int), GPU(MemcpyDeviceToHost)));
  return std::count(flags.begin(), flags.end(), 1);
}

// The median microseconds of a run, in a graph that goes through all copies of the weights.
template <typename Plan, typename Gemm, typename Buffers>
float Time(int m) {
  std::vector<Plan> plans(kCopies);
  std::vector<Buffers> buffers;
  for (int i = 0; i < kCopies; ++i) buffers.push_back(Prepare<Plan, Gemm, Buffers>(plans[i], m, i));
  GPU(Stream_t) stream;
  GPU(Graph_t) graph;
  GPU(GraphExec_t) runnable;
  GPU(Event_t) start, end;
  REQUIRE(GPU(StreamCreate)(&stream) || GPU(EventCreate)(&start) || GPU(EventCreate)(&end));
  REQUIRE(GPU(StreamBeginCapture)(stream, GPU(StreamCaptureModeGlobal)));
  for (int i = 0; i < 4 * kCopies; ++i)
    REQUIRE(plans[i % kCopies].Run(buffers[i % kCopies], stream));
  REQUIRE(GPU(StreamEndCapture)(stream, &graph));
  REQUIRE(GPU(GraphInstantiateWithFlags)(&runnable, graph, 0));
  std::vector<float> times(9);
  for (float& time : times) {
    REQUIRE(GPU(EventRecord)(start, stream) || GPU(GraphLaunch)(runnable, stream) ||
            GPU(EventRecord)(end, stream) || GPU(EventSynchronize)(end) ||
            GPU(EventElapsedTime)(&time, start, end));
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2] * 1000 / (4 * kCopies);
}

int main() {
  a = Random(size_t{kMaxM} * LAYER_K, 1);
  d = Random(size_t{kMaxM} * LAYER_N, 0);
  for (__half*& copy : weights) copy = Random(size_t{LAYER_N} * LAYER_K, 2);
  std::printf(R"({"wrong": %d, "times": [)", CountWrongMs());
  [[maybe_unused]] const char* comma = "";
#define COMPARE(m)                                                                           \
  std::printf("%s[%d, %f, %f]", comma, m, Time<tuned::Plan, tuned::Gemm, tuned::Buffers>(m), \
              Time<alone##m::Plan, alone##m::Gemm, alone##m::Buffers>(m));                   \
  comma = ", ";
  COMPARISONS
  std::puts("]}");
}
