// Doubles a vector, and misbehaves in the way that CASE names.

#define RIGHT 1
#define WRONG_ANSWER 2
#define UNWRITTEN_ELEMENT 3
#define OVERRUN 4
#define WRITE_TO_INPUT 5
#define WILD_WRITE 6
#define TRAP 7
#define COMPILE_ERROR 8
#define TOO_MUCH_SHARED 9
#define HANG 10

#if CASE == COMPILE_ERROR
#error "this case is meant not to compile"
#endif

KERNEL(64) doctor(GLOBAL float* y, GLOBAL float* x, u32 n) {
  const u32 i = BLOCK_X * 64 + THREAD;
  float value = 2 * x[i];

#if CASE == TOO_MUCH_SHARED
  // 64 MiB, since a CPU's limit is the size of its cache.
  SHARED volatile float staged[1 << 24];
  staged[i * n] = value;
  BARRIER();
  value = staged[i * n];
#endif

  if (i != n / 2) {
    y[i] = value;
    return;
  }

#if CASE == WRONG_ANSWER
  value += 1;
#elif CASE == OVERRUN
  y[n] = value;
#elif CASE == WRITE_TO_INPUT
  x[i] += 1;
#elif CASE == WILD_WRITE
  // Nothing is mapped this low, on a GPU or on the host.
  *(GLOBAL volatile float*)(u64)n = value;
#elif CASE == TRAP && defined(TUNER_CUDA)
  __trap();
#elif CASE == TRAP
  __builtin_trap();
#elif CASE == HANG
  // Each step waits about four cycles for the last, on a GPU as on a CPU: seconds, and then it ends.
  float chain = value;
#pragma unroll 16
  for (u32 step = 0; step < 2000000000u; ++step) chain = chain * 0.5f + 1.0f;
  if (chain == 12345.0f) value = chain;
#endif

#if CASE != UNWRITTEN_ELEMENT
  y[i] = value;
#endif
}
