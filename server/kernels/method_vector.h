// For an A of a few rows, when each element of B is used once and shared memory would only be in
// the way. Neighbouring threads take neighbouring 16 bytes of a column straight from memory. Both
// operands must be K-major and aligned, LANES_M must be 1, and STREAM 0.

#define LOAD_TERMS (16 / INPUT_BYTES)
#define LOADS (THREAD_K / LOAD_TERMS)

// The bits of 16 bytes, whatever their type.
typedef float4 Load;

// Its `i`th four terms.
FUNCTION float4 TermsOf(Load load, int i) {
#if INPUT_TYPE == DATA_TYPE_F32
  return load;
#else
  uint2 bits;
  bits.x = BITS_OF_FLOAT(i == 0 ? load.x : load.z);
  bits.y = BITS_OF_FLOAT(i == 0 ? load.y : load.w);
  return Widen4(bits);
#endif
}

FUNCTION u32 RowOfItem(u32 item, u32 lane) { return item / THREAD_N4; }
FUNCTION u32 ColumnOfItem(u32 item, u32 lane) { return lane * THREAD_N + item % THREAD_N4 * 4; }

FUNCTION Load LoadIf(bool valid, GLOBAL const Input* from) {
  Load load = FLOAT4(0.0f, 0.0f, 0.0f, 0.0f);
  if (valid) load = *(GLOBAL const float4*)from;
  return load;
}

FUNCTION float AddProducts(float sum, Load a, Load b) {
  UNROLL for (int i = 0; i < LOAD_TERMS / 4; ++i) {
    const float4 p = TermsOf(a, i), q = TermsOf(b, i);
    sum = FMA(p.w, q.w, FMA(p.z, q.z, FMA(p.y, q.y, FMA(p.x, q.x, sum))));
  }
  return sum;
}

#if defined(TUNER_CUDA)
#define SHUFFLE_XOR(value, mask) __shfl_xor_sync(~0u, value, mask)
#elif defined(TUNER_HIP)
#define SHUFFLE_XOR(value, mask) __shfl_xor(value, mask)
#endif

// Where a wave can add across its lanes, few partial sums are left for shared memory.
#ifdef SHUFFLE_XOR
#define PARTIAL_SUMS CEIL_DIV(SLICES, 32)
FUNCTION float AddAcrossLanes(float sum) {
  UNROLL for (int mask = 1; mask < SLICES / PARTIAL_SUMS; mask *= 2) sum += SHUFFLE_XOR(sum, mask);
  return sum;
}
#else
#define PARTIAL_SUMS SLICES
FUNCTION float AddAcrossLanes(float sum) { return sum; }
#endif

typedef struct {
  GLOBAL const Input* a;
  GLOBAL const Input* b;
} Reader;

FUNCTION void BeginStretch(Reader* reader, Stretch stretch, GLOBAL const Input* a,
                           GLOBAL const Input* b, LOCAL char* memory) {
  const Tile tile = stretch.tile;
  PrefetchWeights(b, stretch, 0);
  reader->a = a + ((u64)tile.matrix * A_STRIDE + (u64)tile.row * A_LEADING);
  reader->b = b + ((u64)tile.matrix * B_STRIDE + (u64)(tile.column + LANE * THREAD_N) * B_LEADING);
}

FUNCTION void MultiplyStretch(float4* sums, Reader* reader, Stretch stretch, LOCAL char* memory) {
  const Tile tile = stretch.tile;
  const u32 column = tile.column + LANE * THREAD_N;
  u32 k = stretch.first_term + SLICE * LOAD_TERMS;
  GLOBAL const Input* a = reader->a + k;
  GLOBAL const Input* b = reader->b + k;

  NO_UNROLL for (u32 round = 0; round < ROUNDS; ++round, k += TILE_K, a += TILE_K, b += TILE_K) {
    // All of a round's loads of B are in flight together.
    Load right[LOADS * THREAD_N];
    UNROLL for (int i = 0; i < LOADS * THREAD_N; ++i) {
      const u32 step = i / THREAD_N * SLICES * LOAD_TERMS;
      right[i] = LoadIf(
          (GEMM_K == PADDED_K || k + step < GEMM_K) & (!RAGGED_N || column + i % THREAD_N < GEMM_N),
          b + ((u64)(i % THREAD_N) * B_LEADING + step));
    }
    UNROLL for (int i = 0; i < LOADS * THREAD_M; ++i) {
      const u32 step = i / THREAD_M * SLICES * LOAD_TERMS;
      const Load left = LoadIf((GEMM_K == PADDED_K || k + step < GEMM_K) &
                                   (!RAGGED_M || tile.row + i % THREAD_M < tile.rows),
                               a + ((u64)(i % THREAD_M) * A_LEADING + step));
      UNROLL for (int j = 0; j < THREAD_N4; ++j) {
        const Load* four = right + i / THREAD_M * THREAD_N + j * 4;
        float4* sum = &sums[i % THREAD_M * THREAD_N4 + j];
        *sum = FLOAT4(AddProducts((*sum).x, left, four[0]), AddProducts((*sum).y, left, four[1]),
                      AddProducts((*sum).z, left, four[2]), AddProducts((*sum).w, left, four[3]));
      }
    }
  }
  UNROLL for (int i = 0; i < ITEMS; ++i) {
    sums[i] = FLOAT4(AddAcrossLanes(sums[i].x), AddAcrossLanes(sums[i].y),
                     AddAcrossLanes(sums[i].z), AddAcrossLanes(sums[i].w));
  }
}
