// The kernel of every product, D = A B with sums in fp32. The server and the includer define:
//
//   GEMM_M, GEMM_N, GEMM_K, GEMM_BATCH  the sizes
//   INDEX                               an unsigned type that holds any offset into A or D
//   D_LEADING, D_STRIDE                 elements from row to row, and from matrix to matrix
//
// and what elements.h, operand.h and epilogue.h ask for. Each file below uses those before it.

// clang-format off
#include "elements.h"
#include "gemm_tile.h"
#include "tile_copy.h"
// Each defines MultiplyStretch, which leaves PARTIAL_SUMS parts of the tile in a block's threads.
#if METHOD == METHOD_VECTOR
#include "method_vector.h"
#else
#include "pipeline.h"
#endif
#include "epilogue.h"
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

MULTIPLY_KERNEL Multiply(OUTPUT_PARAMETERS, GLOBAL const Input* RESTRICT a,
                         GLOBAL const Input* RESTRICT b SUM_PARAMETERS) {
  // The stages and then the slices' sums use its start, and the inbox is its end.
  BLOCK_MEMORY(memory);
  BeginSum();
  float4 sums[ITEMS];
  UNROLL for (int i = 0; i < ITEMS; ++i) sums[i] = FLOAT4(0.0f, 0.0f, 0.0f, 0.0f);
  MultiplyStretch(sums, a, b, (LOCAL char*)memory);
  AddSlices(sums, memory);
  FinishSum(OUTPUTS, sums, memory + (SHARED_VECTORS - INBOX_VECTORS) SUM_ARGUMENTS);
}
