// Runs the layer of layer.log from an exported header, also at sizes that were never tuned.
//
//   tunectl tune examples/export/layer.log --time 20s --output records.json
//   tunectl export records.json --output tuned.h
//   hipcc -std=c++17 -O3 -I. -x hip examples/export/main.cu && ./a.out
//
// The top of tuned.h has the options for your chip, and nvcc's if it is NVIDIA's.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "tuned.h"

#ifdef __NVCC__
#define GPU(name) cuda##name
#else
#define GPU(name) hip##name
#endif

constexpr int kMaxRows = 150, kColumns = 192, kTerms = 256;

void Require(bool holds, const char* otherwise) {
  if (holds) return;
  std::fprintf(stderr, "%s\n", otherwise);
  std::exit(1);
}

void Require(tuned::Status status) { Require(status == tuned::Status::ok, Describe(status)); }

// Small integers, whose sums are exact in any order.
struct Array {
  explicit Array(size_t count) : host(count) {
    for (float& value : host) value = std::rand() % 5 - 2;
    Require(GPU(Malloc)(&device, count * sizeof(float)) == GPU(Success) &&
                GPU(Memcpy)(device, host.data(), count * sizeof(float), GPU(MemcpyHostToDevice)) ==
                    GPU(Success),
            "cannot copy to the GPU");
  }
  void Fetch() {
    Require(GPU(Memcpy)(host.data(), device, host.size() * sizeof(float),
                        GPU(MemcpyDeviceToHost)) == GPU(Success),
            "the GPU failed");
  }

  std::vector<float> host;
  void* device = nullptr;
};

int main() {
  Array x(kMaxRows * kTerms), weights(kColumns * kTerms), bias(kColumns), y(kMaxRows * kColumns);

  tuned::Gemm layer = {tuned::Type::f32, kMaxRows, kColumns, kTerms};
  layer.b.column_major = true;
  layer.constant_b = true;
  layer.bias = tuned::Bias::columns;
  layer.activation = tuned::Activation::relu;

  tuned::Buffers buffers;
  buffers.a = x.device;
  buffers.b = weights.device;
  buffers.bias = bias.device;
  buffers.d = y.device;

  tuned::Plan plan;
  Require(plan.Prepare(layer, buffers));
  for (const int rows : {1, 7, 16, 33, kMaxRows}) {
    Require(plan.Run(rows, buffers));
    y.Fetch();
    for (int i = 0; i < rows * kColumns; ++i) {
      float sum = bias.host[i % kColumns];
      for (int k = 0; k < kTerms; ++k) {
        sum += x.host[i / kColumns * kTerms + k] * weights.host[i % kColumns * kTerms + k];
      }
      Require(y.host[i] == std::max(sum, 0.0f), "a wrong result");
    }
    std::printf("M = %d is right\n", rows);
  }
}
