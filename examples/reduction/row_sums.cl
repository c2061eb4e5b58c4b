#include <reduction/block_sum.h>

// One work-group sums one row. Each work-item keeps CHAINS sums, which do not wait for each other.
// The job's shared_bytes arrive as the last argument.
__kernel void row_sums(__global float* sums, __global const float* matrix, int columns,
                       __local float* partial) {
  __global const float* row = matrix + get_group_id(0) * columns;
  float chains[CHAINS] = {0};
  for (int first = get_local_id(0); first < columns; first += THREADS * CHAINS) {
    for (int chain = 0; chain < CHAINS; ++chain) {
      const int column = first + chain * THREADS;
      if (column < columns) chains[chain] += row[column];
    }
  }
  for (int chain = 1; chain < CHAINS; ++chain) chains[0] += chains[chain];
  const float sum = BlockSum(chains[0], partial, THREADS);
  if (get_local_id(0) == 0) sums[get_group_id(0)] = sum;
}
