// The kernel of every product, D = A B with sums in fp32. The server and the includer define:
//
//   GEMM_M, GEMM_N, GEMM_K, GEMM_BATCH  the sizes
//   INDEX                               an unsigned type that holds any offset into A or D
//   EARLY_B                             whether B's first copies start before earlier steps end
//
// and what the files below ask for. Each uses those before it.

// clang-format off
#include "elements.h"
#include "gemm_tile.h"
#include "stretch.h"
#include "prefetch.h"
#include "tile_copy.h"
// Each defines a Reader, BeginStretch, and MultiplyStretch, which leaves PARTIAL_SUMS parts of the
// tile in a block's threads.
#if METHOD == METHOD_VECTOR
#include "method_vector.h"
#else
#include "pipeline.h"
#endif
#include "fours.h"
#include "epilogue.h"
#include "tile_store.h"
#include "split_sum.h"
// clang-format on

// Leaves the thread's OWNED vectors at the start of `sums`.
FUNCTION void AddSlices(float4* sums, LOCAL float4* memory) {
#if SLICES > 1
  if (METHOD != METHOD_VECTOR) BARRIER();
  if (SLICE % (SLICES / PARTIAL_SUMS) == 0) {
    LOCAL float4* part = memory + SLICE / (SLICES / PARTIAL_SUMS) * VECTORS + LANE;
    UNROLL for (int i = 0; i < ITEMS; ++i) part[i * LANES] = sums[i];
  }
  BARRIER();
  UNROLL for (int i = 0; i < OWNED; ++i) {
    if (!IN_RANGE(i, VECTORS)) continue;
    sums[i] = AddStrided(memory + THREAD + i * THREADS, PARTIAL_SUMS, VECTORS);
  }
#endif
}

// A matrix instruction leaves each lane's sums in another row. This trades them, so that a wave
// stores whole lines of the cache. It needs one slice, and ACROSS must divide THREADS.
FUNCTION void Coalesce(float4* sums, LOCAL float4* memory) {
#if COALESCE
  // The gap puts the rows that neighbouring lanes write in different banks.
  const u32 pitch = ACROSS + (INSTRUCTION == INSTRUCTION_MMA ? 4 : 1);
  BARRIER();
  UNROLL for (int i = 0; i < ITEMS; ++i) {
    memory[RowOfItem(i, LANE) * pitch + ColumnOfItem(i, LANE) / 4] = sums[i];
  }
  BARRIER();
  memory += THREAD / ACROSS * pitch + THREAD % ACROSS;
  UNROLL for (int i = 0; i < ITEMS; ++i) sums[i] = memory[i * (THREADS / ACROSS) * pitch];
#endif
}

#ifdef TUNER_CUDA
// Unless it is told that one block to a unit will do, the compiler spills to make room for more.
#define MULTIPLY_KERNEL extern "C" __global__ __launch_bounds__(THREADS, 1) SUM_ATTRIBUTES void
// A block gets more than 48 KiB only as dynamic memory. `wgmma` swizzles by the address.
#define BLOCK_MEMORY(name) \
  extern SHARED __attribute__((aligned(METHOD == METHOD_WARPGROUP ? 1024 : 16))) float4 name[]
#else
#define MULTIPLY_KERNEL KERNEL(THREADS)
#define BLOCK_MEMORY(name) SHARED float4 name[SHARED_VECTORS]
#endif

MULTIPLY_KERNEL Multiply(OUTPUT_PARAMETERS, GLOBAL const Input* a,
                         GLOBAL const Input* b SUM_PARAMETERS M_PARAMETER) {
  // The stages and then the slices' sums use its start, and the inbox is its end.
  BLOCK_MEMORY(memory);
  BeginSum();
#if STREAM
  NO_UNROLL for (u32 turn = 0; turn < StretchesOfBlock(); ++turn)
#else
  const u32 turn = 0;
#endif
  {
    // The stretch before may still be reading the block's memory.
    if (STREAM) BARRIER();
    const Stretch stretch = StretchOfBlock(turn, ROWS_OF_D);
    Reader reader;
    BeginStretch(&reader, stretch, a, b, (LOCAL char*)memory);
    float4 sums[ITEMS];
    UNROLL for (int i = 0; i < ITEMS; ++i) sums[i] = FLOAT4(0.0f, 0.0f, 0.0f, 0.0f);

    // In this order, no more than two steps hold a unit's resources at once.
    AWAIT_EARLIER_STEPS();
    ADMIT_NEXT_STEP();
    Extras extras[HELD_EXTRAS];
    BeginExtras(extras, OUTPUTS, stretch.tile);
    MultiplyStretch(sums, &reader, stretch, (LOCAL char*)memory);
    AddSlices(sums, memory);
    Coalesce(sums, memory);
    if (FinishSum(sums, stretch, memory + (SHARED_VECTORS - INBOX_VECTORS) SUM_ARGUMENTS)) {
      StoreFinals(OUTPUTS, stretch.tile, extras, sums);
    }
  }
}
