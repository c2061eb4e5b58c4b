// Takes a block's stretch of A and B through STAGES tiles of shared memory, and has the method
// multiply each. A stage is A's tile and then B's.

#define A_TILE TILE_M
#define A_BUNDLE 1
#define X(name) A_##name
#include "operand.h"

#define B_TILE TILE_N
#define B_BUNDLE (METHOD == METHOD_PLAIN && B_K_MAJOR ? 4 : 1)
#define X(name) B_##name
#include "operand.h"

#define STAGE_BYTES (A_BYTES + B_BYTES)

// Where in each tile a thread starts to read.
typedef struct {
  u32 a;
  u32 b;
} Places;

// Each defines PlacesOfThread, MultiplyStage, EndProduct, RowOfItem and ColumnOfItem.
#if METHOD == METHOD_PLAIN
#include "method_plain.h"
#else
#include "method_matrix.h"
#endif

FUNCTION void MultiplyStretch(float4* sums, GLOBAL const Input* a, GLOBAL const Input* b,
                              LOCAL char* memory) {
  const Corner corner = CornerOfTile();
  A_Copier copier_a;
  B_Copier copier_b;
  A_BeginCopying(&copier_a, a, corner.matrix, corner.row);
  B_BeginCopying(&copier_b, b, corner.matrix, corner.column);
  Places places = PlacesOfThread();
  places.a = KeepInRegister(places.a);
  places.b = KeepInRegister(places.b);

  // Copying runs STAGES - 1 rounds ahead. One loop fills, runs and drains the pipeline, since a
  // second instance of its body would take as long again to compile.
  u32 filling = 0;
  NO_UNROLL for (u32 round = 0; round < ROUNDS + STAGES - 1; ++round) {
    COPY_WAIT(STAGES - 2);
#if METHOD == METHOD_WARPGROUP
    ShowCopiesToWarpgroups();
#endif
    BARRIER();
    LOCAL char* stage = memory + filling * STAGE_BYTES;
    filling = filling == STAGES - 1 ? 0 : filling + 1;
    LOCAL char* ready = memory + filling * STAGE_BYTES;
#if METHOD == METHOD_WARPGROUP
    // These run by themselves while the copies are issued.
    if (round >= STAGES - 1) MultiplyStage(sums, ready, places);
#endif
    A_Held held_a;
    B_Held held_b;
    if (round < ROUNDS) {
      A_StartCopies(&copier_a, &held_a, stage);
      B_StartCopies(&copier_b, &held_b, stage + A_BYTES);
    }
    COPY_COMMIT();
#if METHOD == METHOD_WARPGROUP
    AwaitWarpgroup();
#else
    if (round >= STAGES - 1) MultiplyStage(sums, ready, places);
#endif
#if !ASYNC_COPY
    if (round < ROUNDS) {
      A_FinishCopies(&copier_a, &held_a, stage);
      B_FinishCopies(&copier_b, &held_b, stage + A_BYTES);
    }
#endif
  }
  EndProduct(sums);
}

#define PARTIAL_SUMS SLICES
