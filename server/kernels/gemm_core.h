// C = A B in fp32, for an A that is read through the includer's functions and a B that pack.h has
// laid out. The includer defines:
//
//   GEMM_M, GEMM_N, GEMM_K  the sizes
//   A_WIDTH                 4 if A can be read as aligned float4s along K, otherwise 1
//   INDEX                   an unsigned type that holds any offset into A or C
//   Row, RowOf(m)           where a row of A lies; it has an `offset`
//   Term, TermOf(k)         the same for a column; an element is at the sum of the two offsets
//   IsStored(row, term)     false for an element that is an implicit zero

#include "gemm_tile.h"
#include "tile_copy.h"
// This one uses both of those.
#include "split_sum.h"

// A stage of shared memory, in float4s: A as [TILE_M][A_PITCH], then B as [TILE_K][TILE_N4].
// The spare vector puts neighbouring rows of A in different banks. B starts on a 128-byte line.
#define A_PITCH (TILE_K / 4 + 1)
#define A_VECTORS (CEIL_DIV(TILE_M * A_PITCH, 8) * 8)
#define B_VECTORS (TILE_K * TILE_N4)
#define STAGE_VECTORS (A_VECTORS + B_VECTORS)

// A thread copies the same column of several rows, so it works out one Term a round.
#define A_COLUMNS (TILE_K / A_WIDTH)
#define A_ROW_STEP (THREADS / A_COLUMNS)
#define A_COPIES CEIL_DIV(TILE_M, A_ROW_STEP)
#define B_COPIES CEIL_DIV(B_VECTORS, THREADS)

// Where in a stage a thread writes its copies and reads its operands, in bytes.
typedef struct {
  u32 write_a;
  u32 write_b;
  u32 read_a;
  u32 read_b;
} Places;

#define AT(type, stage, place) ((LOCAL type*)((LOCAL char*)(stage) + (place)))
#define PLACE_OF_A(copy) AT(Piece, stage + (copy)*A_ROW_STEP * A_PITCH, places.write_a)
#define PLACE_OF_B(copy) AT(float4, stage + (copy)*THREADS, places.write_b)

// NVRTC would otherwise work the value out again in every round, to save one register.
FUNCTION u32 KeepInRegister(u32 value) {
#ifdef TUNER_CUDA
  asm volatile("" : "+r"(value));
#endif
  return value;
}

FUNCTION Places PlacesOfThread() {
  const u32 lane = THREAD % LANES;
  const u32 k = THREAD / LANES * THREAD_K;
  Places places;
  places.write_a =
      KeepInRegister(THREAD / A_COLUMNS * A_PITCH * 16 + THREAD % A_COLUMNS * A_WIDTH * 4);
  places.write_b = KeepInRegister((A_VECTORS + THREAD) * 16);
  places.read_a = KeepInRegister(LaneRow(lane) * A_PITCH * 16 + k * 4);
  places.read_b = KeepInRegister((A_VECTORS + LaneColumn(lane)) * 16 + k * TILE_N * 4);
  return places;
}

FUNCTION float4 Fma4(float a, float4 b, float4 c) {
  return FLOAT4(FMA(a, b.x, c.x), FMA(a, b.y, c.y), FMA(a, b.z, c.z), FMA(a, b.w, c.w));
}

// Time NVRTC after any change here: a deeper nest of the same loops can take it ten times as long.
FUNCTION void MultiplyStage(float4* sums, LOCAL const float4* stage, Places places) {
  LOCAL const float4* a = AT(const float4, stage, places.read_a);
  LOCAL const float4* b = AT(const float4, stage, places.read_b);
  UNROLL_BY(UNROLLED_K / 4) for (int k = 0; k < THREAD_K; k += 4) {
    float4 left[THREAD_M];
    UNROLL for (int i = 0; i < THREAD_M; ++i) left[i] = a[i * LANES_M * A_PITCH + k / 4];
    UNROLL for (int j = 0; j < THREAD_N4; ++j) {
      LOCAL const float4* column = b + k * TILE_N4 + j * LANES_N;
      const float4 b0 = column[0], b1 = column[TILE_N4], b2 = column[2 * TILE_N4],
                   b3 = column[3 * TILE_N4];
      UNROLL for (int i = 0; i < THREAD_M; ++i) {
        const float4 row = left[i];
        float4* sum = &sums[i * THREAD_N4 + j];
        *sum = Fma4(row.w, b3, Fma4(row.z, b2, Fma4(row.y, b1, Fma4(row.x, b0, *sum))));
      }
    }
  }
}

FUNCTION void MultiplyStretch(float4* sums, GLOBAL const float* a, GLOBAL const float4* b,
                              LOCAL float4* memory) {
  // Rows past the end repeat the last one, and their sums are never stored.
  Row rows[A_COPIES];
  UNROLL for (int i = 0; i < A_COPIES; ++i) {
    const INDEX m = FirstRow() + THREAD / A_COLUMNS + i * A_ROW_STEP;
    rows[i] = RowOf(GEMM_M % TILE_M == 0 || m < GEMM_M ? m : GEMM_M - 1);
  }
  const u32 split = SPLITS == 1 ? 0 : BLOCK_Y;
  u32 k = split * (ROUNDS * TILE_K) + THREAD % A_COLUMNS * A_WIDTH;
  b += (u64)(BLOCK_X % TILES_N * SPLITS + split) * ROUNDS * B_VECTORS + THREAD;

  // Copying runs STAGES - 1 rounds ahead. One loop fills, runs and drains the pipeline, since a
  // second instance of its body would take as long again to compile.
  const Places places = PlacesOfThread();
  u32 filling = 0;
  NO_UNROLL for (u32 round = 0; round < ROUNDS + STAGES - 1; ++round) {
    COPY_WAIT(STAGES - 2);
    BARRIER();
    LOCAL float4* stage = memory + filling * STAGE_VECTORS;
    filling = filling == STAGES - 1 ? 0 : filling + 1;
    Piece held_a[A_COPIES];
    float4 held_b[B_COPIES];
    if (round < ROUNDS) {
      const Term term = TermOf(k);
      const bool in_sum = GEMM_K % (TILE_K * SPLITS) == 0 || k < GEMM_K;
      UNROLL for (int i = 0; i < A_COPIES; ++i) {
        if (!IN_RANGE(i, TILE_M * A_COLUMNS)) continue;
        const bool stored = IsStored(rows[i], term);
        StartGather(&held_a[i], PLACE_OF_A(i),
                    (GLOBAL const Piece*)(a + (rows[i].offset + term.offset)), in_sum & stored);
      }
      UNROLL for (int i = 0; i < B_COPIES; ++i) {
        if (!IN_RANGE(i, B_VECTORS)) continue;
        StartCopy(&held_b[i], PLACE_OF_B(i), b + i * THREADS);
      }
      k += TILE_K;
      b += B_VECTORS;
    }
    COPY_COMMIT();
    if (round >= STAGES - 1) MultiplyStage(sums, memory + filling * STAGE_VECTORS, places);
    if (round < ROUNDS) {
      UNROLL for (int i = 0; i < A_COPIES; ++i) {
        if (IN_RANGE(i, TILE_M * A_COLUMNS)) COPY_FINISH(held_a[i], PLACE_OF_A(i));
      }
      UNROLL for (int i = 0; i < B_COPIES; ++i) {
        if (IN_RANGE(i, B_VECTORS)) COPY_FINISH(held_b[i], PLACE_OF_B(i));
      }
    }
  }
}

// Leaves the thread's OWNED vectors at the start of `sums`.
FUNCTION void AddSlices(float4* sums, LOCAL float4* memory) {
#if SLICES > 1
  BARRIER();
  UNROLL for (int i = 0; i < ITEMS; ++i) {
    memory[THREAD / LANES * VECTORS + i * LANES + THREAD % LANES] = sums[i];
  }
  BARRIER();
  UNROLL for (int i = 0; i < OWNED; ++i) {
    if (IN_RANGE(i, VECTORS)) sums[i] = AddStrided(memory + THREAD + i * THREADS, SLICES, VECTORS);
  }
#endif
}

#ifdef TUNER_CUDA
// Unless it is told that one block to a unit will do, the compiler spills to make room for more.
#define MULTIPLY_KERNEL extern "C" __global__ __launch_bounds__(THREADS, 1) SUM_ATTRIBUTES void
// A block gets more than 48 KiB only as dynamic memory.
#define BLOCK_MEMORY(name) extern SHARED float4 name[]
#else
#define MULTIPLY_KERNEL KERNEL(THREADS)
#define BLOCK_MEMORY(name) SHARED float4 name[SHARED_VECTORS]
#endif

MULTIPLY_KERNEL Multiply(GLOBAL float* RESTRICT c, GLOBAL const float* RESTRICT a,
                         GLOBAL const float4* RESTRICT b SUM_PARAMETERS) {
  // The stages and then the slices' sums use its start, and the inbox is its end.
  BLOCK_MEMORY(memory);
  BeginSum();
  float4 sums[ITEMS];
  UNROLL for (int i = 0; i < ITEMS; ++i) sums[i] = FLOAT4(0.0f, 0.0f, 0.0f, 0.0f);
  MultiplyStretch(sums, a, b, memory);
  AddSlices(sums, memory);
  FinishSum(c, sums, memory + (SHARED_VECTORS - INBOX_VECTORS) SUM_ARGUMENTS);
}
