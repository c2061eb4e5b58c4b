#include "modes.h"

// OpenCL has no clock. Each step waits about four cycles for the one before, on a GPU as on a CPU,
// so this takes two to five seconds.
static float Dawdle(float chain) {
#pragma unroll 16
  for (int link = 0; link < 2000000000; ++link) chain = chain * 0.5f + 1.0f;
  return chain;
}

// y = 2 x, except that the work-item with the middle element misbehaves as MODE says.
__kernel void faulty(__global float* y, __global const float* x, int n) {
  for (int item = 0; item < ITEMS; ++item) {
    const int i = (get_group_id(0) * ITEMS + item) * BLOCK + get_local_id(0);
    if (i < n) y[i] = 2.0f * x[i];
    if (i != n / 2) continue;
    // Nothing is mapped at so low an address.
    if (MODE == WILD_WRITE) *(__global volatile float*)4096 = 1.0f;
    // The chain settles at exactly 2, so the answer is right, only late.
    if (MODE == HANG) y[i] = Dawdle(x[i]) * x[i];
    if (MODE == OVERRUN) y[n] = 1.0f;
    if (MODE == WRONG_ELEMENT) y[i] += 1.0f;
  }
}
