#include "modes.h"

// Five billion cycles are two to five seconds on a GPU. Some RDNA chips count only 20 bits, so this
// adds up short intervals: waiting for the counter to pass a mark could take for ever.
static __device__ void Dawdle() {
  long long last = clock64();
  for (long long elapsed = 0; elapsed < 5000000000LL;) {
    const long long now = clock64();
    elapsed += (now - last) & 0xfffff;
    last = now;
  }
}

// y = 2 x, except that the thread with the middle element misbehaves as MODE says.
extern "C" __global__ __launch_bounds__(BLOCK) void faulty(float* y, const float* x, int n) {
  for (int item = 0; item < ITEMS; ++item) {
    const int i = (blockIdx.x * ITEMS + item) * BLOCK + threadIdx.x;
    if (i < n) y[i] = 2.0f * x[i];
    if (i != n / 2) continue;
    // Nothing is mapped at so low an address.
    if (MODE == WILD_WRITE) *(volatile float*)4096 = 1.0f;
    if (MODE == HANG) Dawdle();
    if (MODE == OVERRUN) y[n] = 1.0f;
    if (MODE == WRONG_ELEMENT) y[i] += 1.0f;
  }
}
