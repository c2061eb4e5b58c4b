// Copies operands whose lines do not start on 16 bytes to where they do, with zeros after each
// line's end. It is a timed step of every run. BLOCK_Y chooses the operand, and A_SHAPE and B_SHAPE
// are the last arguments of Copy. With OPEN_M they may name the kernel's last argument, `m`.

#include "elements.h"

#if INPUT_BYTES == 4
typedef u32 Bits;
#else
typedef u16 Bits;
#endif

#if OPEN_M
#define M_PARAMETER , u32 m
#else
#define M_PARAMETER
#endif

#define RUN (16 / INPUT_BYTES)

FUNCTION void Copy(GLOBAL float4* to, GLOBAL const Bits* from, u64 matrices, u64 stride, u64 lines,
                   u64 leading, u64 length, u64 padded_length) {
  AWAIT_EARLIER_STEPS();
  ADMIT_NEXT_STEP();
  const u64 runs = padded_length / RUN;
  for (u64 i = (u64)BLOCK_X * THREADS + THREAD; i < matrices * lines * runs;
       i += (u64)BLOCKS_X * THREADS) {
    GLOBAL const Bits* line = from + (i / runs / lines * stride + i / runs % lines * leading);
    const u64 first = i % runs * RUN;
    u32 words[4] = {0, 0, 0, 0};
    UNROLL for (int j = 0; j < RUN; ++j) {
      // A load behind a branch would wait for the one before it.
      const u32 bits = line[first + j < length ? first + j : 0];
      words[j * INPUT_BYTES / 4] |= (first + j < length ? bits : 0) << j * INPUT_BYTES % 4 * 8;
    }
    to[i] = FLOAT4(FLOAT_FROM_BITS(words[0]), FLOAT_FROM_BITS(words[1]), FLOAT_FROM_BITS(words[2]),
                   FLOAT_FROM_BITS(words[3]));
  }
}

#if defined(A_SHAPE) && defined(B_SHAPE)
KERNEL(THREADS)
Align(GLOBAL float4* to_a, GLOBAL const Bits* a, GLOBAL float4* to_b,
      GLOBAL const Bits* b M_PARAMETER) {
  if (BLOCK_Y == 0) {
    Copy(to_a, a, A_SHAPE);
  } else {
    Copy(to_b, b, B_SHAPE);
  }
}
#elif defined(A_SHAPE)
KERNEL(THREADS) Align(GLOBAL float4* to, GLOBAL const Bits* a M_PARAMETER) { Copy(to, a, A_SHAPE); }
#else
KERNEL(THREADS) Align(GLOBAL float4* to, GLOBAL const Bits* b M_PARAMETER) { Copy(to, b, B_SHAPE); }
#endif
