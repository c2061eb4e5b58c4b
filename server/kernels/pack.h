// Lays B out for gemm_core.h: from [n][k] to [n / tile_n][padded_k][tile_n], with zeros past its
// edges, so that what a block copies in a round is contiguous and needs no bounds check. Sizes are
// arguments, so one binary serves every shape and configuration.
KERNEL(THREADS)
Pack(GLOBAL float* packed, GLOBAL const float* b, u64 count, u32 n, u32 k, u32 tile_n,
     u32 padded_k) {
  for (u64 i = (u64)BLOCK_X * THREADS + THREAD; i < count; i += (u64)BLOCKS_X * THREADS) {
    const u64 term = i / tile_n % padded_k;
    const u64 column = i / tile_n / padded_k * tile_n + i % tile_n;
    packed[i] = column < n && term < k ? b[column * k + term] : 0.0f;
  }
}
