// Copies an input of 16-bit elements that could only be read one at a time. The copy is NHWC, with
// zeros after each group's GROUP_C channels up to PADDED_C. It is a timed step of every run.

#if PADDED_C >= 8
#define RUN 8
typedef uint4 Piece;
#elif PADDED_C == 4
#define RUN 4
typedef uint2 Piece;
#else
#define RUN 2
typedef u32 Piece;
#endif

#define RUNS (PADDED_C / RUN)
#define PIXEL_RUNS ((INDEX)GROUPS * RUNS)

KERNEL(THREADS) Arrange(GLOBAL Piece* to, GLOBAL const u16* from) {
  AWAIT_EARLIER_STEPS();
  ADMIT_NEXT_STEP();
  for (INDEX i = BLOCK_X * THREADS + THREAD; i < PIXEL_RUNS * PIXELS * BATCH;
       i += BLOCKS_X * THREADS) {
    // Neighbouring threads read neighbours.
    const INDEX image = i / PIXELS / PIXEL_RUNS;
    const INDEX pixel = INPUT_NCHW ? i % PIXELS : i / PIXEL_RUNS % PIXELS;
    const INDEX run = INPUT_NCHW ? i / PIXELS % PIXEL_RUNS : i % PIXEL_RUNS;
    const u32 first = run % RUNS * RUN;
    const INDEX step = INPUT_NCHW ? PIXELS : 1;
    GLOBAL const u16* group =
        from + (image * PIXELS * GROUPS * GROUP_C + pixel * (INPUT_NCHW ? 1 : GROUPS * GROUP_C) +
                run / RUNS * GROUP_C * step);
    u32 words[4] = {0, 0, 0, 0};
    UNROLL for (int j = 0; j < RUN; ++j) {
      // A load behind a branch would wait for the one before it.
      const u32 bits = group[(first + j < GROUP_C ? first + j : 0) * step];
      words[j / 2] |= (first + j < GROUP_C ? bits : 0) << j % 2 * 16;
    }
#if RUN == 2
    const Piece piece = words[0];
#else
    Piece piece;
    piece.x = words[0];
    piece.y = words[1];
#endif
#if RUN == 8
    piece.z = words[2];
    piece.w = words[3];
#endif
    to[(image * PIXELS + pixel) * PIXEL_RUNS + run] = piece;
  }
}
