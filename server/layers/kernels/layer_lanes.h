// Totals over LANES threads that lie LANE_STRIDE apart. All of them get the same bits.

#if defined(TUNER_OPENCL)
#define SHUFFLED_THREADS 1
#define TRADE(value, mask) (value)
#elif defined(TUNER_CUDA)
#define SHUFFLED_THREADS TUNER_WAVE
#define TRADE(value, mask) __shfl_xor_sync(~0u, value, mask)
#else
#define SHUFFLED_THREADS TUNER_WAVE
#define TRADE(value, mask) __shfl_xor(value, mask)
#endif

#define LANE_SPAN (LANES * LANE_STRIDE)
// Threads this far apart cannot shuffle, and meet in shared memory.
#define FAR_STRIDE (LANE_STRIDE > SHUFFLED_THREADS ? LANE_STRIDE : SHUFFLED_THREADS)
#define MEETS (LANE_SPAN > FAR_STRIDE)
// The length of the shared array that COMBINE needs.
#define MEETING(count) (MEETS ? (count)*THREADS : 1)

// Unrolling a long chain would only slow the compiler.
#if LANE_SPAN / FAR_STRIDE > 8
#define UNROLL_FAR NO_UNROLL
#else
#define UNROLL_FAR UNROLL
#endif

// Every thread of the block must come here.
#define COMBINE_NEAR(operation, totals, count)                                              \
  UNROLL for (u32 far = LANE_STRIDE; far < LANE_SPAN && far < SHUFFLED_THREADS; far *= 2) { \
    UNROLL for (int t = 0; t < count; ++t) {                                                \
      totals[t] = operation(totals[t], TRADE(totals[t], far));                              \
    }                                                                                       \
  }

#if MEETS
#define COMBINE(operation, totals, count, meeting)                                      \
  COMBINE_NEAR(operation, totals, count)                                                \
  UNROLL for (int t = 0; t < count; ++t) meeting[t * THREADS + THREAD] = totals[t];     \
  BARRIER();                                                                            \
  UNROLL for (int t = 0; t < count; ++t) {                                              \
    const u32 own = t * THREADS + THREAD / LANE_SPAN * LANE_SPAN + THREAD % FAR_STRIDE; \
    totals[t] = meeting[own];                                                           \
    UNROLL_FAR for (u32 far = FAR_STRIDE; far < LANE_SPAN; far += FAR_STRIDE) {         \
      totals[t] = operation(totals[t], meeting[own + far]);                             \
    }                                                                                   \
  }                                                                                     \
  BARRIER();
#else
#define COMBINE(operation, totals, count, meeting) COMBINE_NEAR(operation, totals, count)
#endif
