#include <reduction/block_sum.h>

namespace reduction {

// One block sums one row. Each thread keeps kChains sums, which do not wait for each other.
template <typename T, int kThreads, int kChains>
__global__ __launch_bounds__(kThreads) void row_sums(float* sums, const T* matrix, int columns) {
  extern __shared__ float partial[];
  const T* row = matrix + (size_t)blockIdx.x * columns;
  float chains[kChains] = {};
  for (int first = threadIdx.x; first < columns; first += kThreads * kChains) {
    for (int chain = 0; chain < kChains; ++chain) {
      const int column = first + chain * kThreads;
      if (column < columns) chains[chain] += row[column];
    }
  }
  for (int chain = 1; chain < kChains; ++chain) chains[0] += chains[chain];
  const float sum = BlockSum(chains[0], partial, kThreads);
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

}  // namespace reduction
