// The tile of D = A B that one block computes, and how its threads share it.
//
// LANES_M x LANES_N threads cover the tile, each with THREAD_M x THREAD_N sums. A block has SLICES
// such groups, which take turns along the reduction, THREAD_K terms at a time. SPLITS blocks share
// a tile, each with one stretch of the reduction. The grid is the batch's tiles by the splits.

#define METHOD_PLAIN 0
#define METHOD_VECTOR 1
#define METHOD_MATRIX 2
#define METHOD_WARPGROUP 3

#define LANES (LANES_M * LANES_N)
#define THREADS (LANES * SLICES)
#define TILE_M (THREAD_M * LANES_M)
#define TILE_N (THREAD_N * LANES_N)
#define TILE_K (THREAD_K * SLICES)
#define TILES_M CEIL_DIV(GEMM_M, TILE_M)
#define TILES_N CEIL_DIV(GEMM_N, TILE_N)
#define ROUNDS CEIL_DIV(GEMM_K, (TILE_K * SPLITS))
#define PADDED_K (ROUNDS * TILE_K * SPLITS)

// Sums are kept as float4s along N. Vector `v` of a tile is item `v / LANES` of lane `v % LANES`.
#define THREAD_N4 (THREAD_N / 4)
#define ITEMS (THREAD_M * THREAD_N4)
#define VECTORS (ITEMS * LANES)
// Once the slices are added, a thread holds the vectors THREAD + i * THREADS.
#define OWNED CEIL_DIV(VECTORS, THREADS)

#if METHOD == METHOD_VECTOR
#define LANE (THREAD / SLICES)
#define SLICE (THREAD % SLICES)
#else
#define LANE (THREAD % LANES)
#define SLICE (SLICES == 1 ? 0 : THREAD / LANES)
#endif

// Whether THREAD + i * THREADS is below `count`, with no test where all threads agree.
#define IN_RANGE(i, count) (((i) + 1) * THREADS <= (count) || THREAD + (i)*THREADS < (count))

typedef struct {
  // Which matrix of the batch.
  u32 matrix;
  INDEX row;
  u32 column;
} Corner;

// Blocks go down GROUP_M tiles before they go across, so that those which run together share more
// of what they read.
FUNCTION Corner CornerOfTile() {
  Corner corner;
  corner.matrix = GEMM_BATCH == 1 ? 0 : BLOCK_X / (u32)(TILES_M * TILES_N);
  const u32 tile = BLOCK_X - corner.matrix * (u32)(TILES_M * TILES_N);
  const u32 top = GROUP_M >= TILES_M ? 0 : tile / (u32)(GROUP_M * TILES_N) * GROUP_M;
  const u32 within = tile - top * (u32)TILES_N;
  const bool whole = (TILES_M % GROUP_M == 0) | (top + GROUP_M <= TILES_M);
  const u32 across = whole ? within / GROUP_M : within / (u32)((TILES_M - 1) % GROUP_M + 1);
  corner.row = (INDEX)(top + within - across * (whole ? GROUP_M : TILES_M % GROUP_M)) * TILE_M;
  corner.column = across * TILE_N;
  return corner;
}

FUNCTION u32 FirstTerm() { return SPLITS == 1 ? 0 : BLOCK_Y * (ROUNDS * TILE_K); }

// NVRTC would otherwise work the value out again in every round, to save one register.
FUNCTION u32 KeepInRegister(u32 value) {
#ifdef TUNER_CUDA
  asm volatile("" : "+r"(value));
#endif
  return value;
}

FUNCTION float4 Add4(float4 a, float4 b) {
  return FLOAT4(a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w);
}

FUNCTION float4 AddStrided(LOCAL const float4* from, int count, int stride) {
  float4 total = from[0];
  UNROLL for (int i = 1; i < count; ++i) total = Add4(total, from[i * stride]);
  return total;
}
