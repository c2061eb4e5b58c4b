// The tile of D = A B that one block computes, and how its threads share it.
//
// LANES_M x LANES_N threads cover the tile, each with THREAD_M x THREAD_N sums. A block has SLICES
// such groups, which take turns along the reduction, THREAD_K terms at a time. SPLITS blocks share
// a tile, each with one stretch of the reduction.

#define METHOD_PLAIN 0
#define METHOD_VECTOR 1
#define METHOD_MATRIX 2
#define METHOD_WARPGROUP 3

// How the parts of a tile that several blocks share are added.
#define SUM_BY_LAUNCH 0
#define SUM_BY_LAST_BLOCK 1
#define SUM_BY_CLUSTER 2

#define LANES (LANES_M * LANES_N)
#define THREADS (LANES * SLICES)
#define TILE_M (THREAD_M * LANES_M)
#define TILE_N (THREAD_N * LANES_N)
#define TILE_K (THREAD_K * SLICES)
#define TILES_N CEIL_DIV(GEMM_N, TILE_N)
#define ROUNDS CEIL_DIV(GEMM_K, (TILE_K * SPLITS))
#define PADDED_K (ROUNDS * TILE_K * SPLITS)

// Sums are kept as float4s along N. Vector `v` of a tile is item `v / LANES` of lane `v % LANES`.
#define THREAD_N4 (THREAD_N / 4)
#define ITEMS (THREAD_M * THREAD_N4)
#define VECTORS (ITEMS * LANES)
// With COALESCE, finished sums are in the order of D instead, ACROSS vectors to a row.
#define ACROSS (TILE_N / 4)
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
