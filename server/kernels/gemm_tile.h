// The tile of C = A B that one block computes, and how its threads share it.
//
// LANES_M x LANES_N threads cover the tile, each with THREAD_M x THREAD_N sums. A block has SLICES
// such groups, which take turns along the reduction, THREAD_K terms at a time. SPLITS blocks share
// a tile, each with one stretch of the reduction. The grid is the tiles by the splits.

#define LANES (LANES_M * LANES_N)
#define THREADS (LANES * SLICES)
#define TILE_M (THREAD_M * LANES_M)
#define TILE_N (THREAD_N * LANES_N)
#define TILE_K (THREAD_K * SLICES)
#define TILES_N CEIL_DIV(GEMM_N, TILE_N)
#define ROUNDS CEIL_DIV(GEMM_K, (TILE_K * SPLITS))

// Sums are kept as float4s along N. Vector `v` of a tile is item `v / LANES` of lane `v % LANES`.
#define THREAD_N4 (THREAD_N / 4)
#define TILE_N4 (TILE_N / 4)
#define ITEMS (THREAD_M * THREAD_N4)
#define VECTORS (ITEMS * LANES)
// Once the slices are added, a thread holds the vectors THREAD + i * THREADS.
#define OWNED CEIL_DIV(VECTORS, THREADS)

// Whether THREAD + i * THREADS is below `count`, with no test where all threads agree.
#define IN_RANGE(i, count) (((i) + 1) * THREADS <= (count) || THREAD + (i)*THREADS < (count))

// Four neighbours form a square, so that pairs of them read the same address of shared memory for
// either operand. Half a wave of 32 then needs at most 128 bytes a read.
FUNCTION u32 LaneRow(u32 lane) { return lane / (2 * LANES_N) * 2 + lane / 2 % 2; }
FUNCTION u32 LaneColumn(u32 lane) { return lane % (2 * LANES_N) / 4 * 2 + lane % 2; }

FUNCTION INDEX FirstRow() { return (INDEX)(BLOCK_X / TILES_N) * TILE_M; }

FUNCTION float4 Add4(float4 a, float4 b) {
  return FLOAT4(a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w);
}

FUNCTION float4 AddStrided(LOCAL const float4* from, int count, int stride) {
  float4 total = from[0];
  UNROLL for (int i = 1; i < count; ++i) total = Add4(total, from[i * stride]);
  return total;
}

FUNCTION void StoreVector(GLOBAL float* c, u32 vector, float4 value) {
  const u32 item = vector / LANES;
  const u32 lane = vector % LANES;
  const INDEX m = FirstRow() + item / THREAD_N4 * LANES_M + LaneRow(lane);
  const u32 n = BLOCK_X % TILES_N * TILE_N + (item % THREAD_N4 * LANES_N + LaneColumn(lane)) * 4;
  if (GEMM_M % TILE_M != 0 && m >= GEMM_M) return;
  if (GEMM_N % TILE_N != 0 && n >= GEMM_N) return;
  GLOBAL float* to = c + (m * GEMM_N + n);
#if GEMM_N % 4 == 0
  *(GLOBAL float4*)to = value;
#else
  to[0] = value.x;
  if (n + 1 < GEMM_N) to[1] = value.y;
  if (n + 2 < GEMM_N) to[2] = value.z;
  if (n + 3 < GEMM_N) to[3] = value.w;
#endif
}
