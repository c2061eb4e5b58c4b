#pragma once

#include "dialect.h"

// The sum of every thread's `value`. `threads` is a power of two, and `partial` has room for each.
DEVICE float BlockSum(float value, SHARED_POINTER float* partial, int threads) {
  const int thread = THREAD_INDEX;
  partial[thread] = value;
  SYNCHRONIZE();
  for (int active = threads / 2; active > 0; active /= 2) {
    if (thread < active) partial[thread] += partial[thread + active];
    SYNCHRONIZE();
  }
  return partial[0];
}
