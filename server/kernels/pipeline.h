// Takes a block's stretch of A and B through STAGES tiles of shared memory, and has the method
// multiply each. A stage is A's tile and then B's.

#define A_TILE TILE_M
#define A_BUNDLE 1
#define A_RAGGED RAGGED_M
#define X(name) A_##name
#include "operand.h"

#define B_TILE TILE_N
#define B_GATHERED 0
#define B_RAGGED (B_ROWS % TILE_N != 0)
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

// Copying runs this many rounds ahead. With a LAG of 1, one round's `wgmma`s go on through the next
// round's barrier, so that their unit is never idle, and they keep their stage for that long.
#define AHEAD (STAGES - 1 - LAG)

typedef struct {
  A_Copier a;
  B_Copier b;
  Places places;
} Reader;

// Reads nothing but weights.
FUNCTION void BeginStretch(Reader* reader, Stretch stretch, GLOBAL const Input* a,
                           GLOBAL const Input* b, LOCAL char* memory) {
  B_BeginCopying(&reader->b, b, stretch, stretch.tile.column, B_ROWS);
#if EARLY_B
  // These join the first group of copies.
  NO_UNROLL for (u32 round = 0; round < AHEAD && round < stretch.rounds; ++round) {
    B_Held held;
    B_StartCopies(&reader->b, &held, memory + round * STAGE_BYTES + A_BYTES);
  }
  PrefetchWeights(b, stretch, AHEAD * TILE_K);
#endif
#if OPEN_M
  A_BeginCopying(&reader->a, a, stretch, stretch.tile.row, stretch.tile.rows);
#else
  A_BeginCopying(&reader->a, a, stretch, stretch.tile.row, A_ROWS);
#endif
  reader->places = PlacesOfThread();
  reader->places.a = KeepInRegister(reader->places.a);
  reader->places.b = KeepInRegister(reader->places.b);
}

FUNCTION void MultiplyStretch(float4* sums, Reader* reader, Stretch stretch, LOCAL char* memory) {
  // One loop fills, runs and drains the pipeline, since a second instance of its body would take as
  // long again to compile.
  u32 filling = 0;
  NO_UNROLL for (u32 round = 0; round < stretch.rounds + AHEAD; ++round) {
    COPY_WAIT(AHEAD - 1);
#if METHOD == METHOD_WARPGROUP
    ShowCopiesToWarpgroups();
#endif
    BARRIER();
    LOCAL char* stage = memory + filling * STAGE_BYTES;
    filling = filling == STAGES - 1 ? 0 : filling + 1;
    LOCAL char* ready = memory + (LAG && filling == STAGES - 1 ? 0 : filling + LAG) * STAGE_BYTES;
#if METHOD == METHOD_WARPGROUP
    // These run by themselves while the copies are issued.
    if (round >= AHEAD) MultiplyStage(sums, ready, reader->places);
#endif
    A_Held held_a;
    B_Held held_b;
    if (round < stretch.rounds) {
      A_StartCopies(&reader->a, &held_a, stage);
      if (!EARLY_B || round >= AHEAD) B_StartCopies(&reader->b, &held_b, stage + A_BYTES);
    }
    COPY_COMMIT();
#if METHOD == METHOD_WARPGROUP
    AWAIT_WARPGROUP(LAG);
#else
    if (round >= AHEAD) MultiplyStage(sums, ready, reader->places);
#endif
#if !ASYNC_COPY
    if (round < stretch.rounds) {
      A_FinishCopies(&reader->a, &held_a, stage);
      B_FinishCopies(&reader->b, &held_b, stage + A_BYTES);
    }
#endif
  }
#if LAG
  AwaitSums(sums);
#endif
  EndProduct(sums);
}

#define PARTIAL_SUMS SLICES
