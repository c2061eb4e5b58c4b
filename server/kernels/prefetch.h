// Asks the last-level cache for what will be read later, on sm_90 and later.

#if defined(TUNER_CUDA) && __CUDA_ARCH__ >= 900
#define CAN_PREFETCH 1
// Both must be multiples of 16.
FUNCTION void PrefetchBytes(const void* from, u32 count) {
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(from), "r"(count));
}
#else
#define CAN_PREFETCH 0
#endif

#if CAN_PREFETCH && PREFETCH_TERMS > 0

// The weights that a stretch needs after its first `skipped` terms, up to PREFETCH_TERMS in all.
// They come from memory while the step before ends. B is packed, or K-major and aligned.
FUNCTION void PrefetchWeights(const Input* b, Stretch stretch, u32 skipped) {
  const Tile tile = stretch.tile;
  const u32 first = stretch.first_term + skipped;
  const u32 end =
      min(stretch.first_term + min(stretch.rounds * TILE_K, (u32)PREFETCH_TERMS), (u32)B_TERMS);
  // The tiles further down have the same weights.
  if (tile.row != 0 || first >= end || THREAD % 32 != 0) return;
  b += (u64)tile.matrix * B_STRIDE + (u64)tile.column * B_ROW_STEP + (u64)first * B_TERM_STEP;
#if B_PACKED
  if (THREAD == 0) PrefetchBytes(b, (end - first) * TILE_N * INPUT_BYTES);
#else
  NO_UNROLL for (u32 i = THREAD / 32; i < TILE_N && tile.column + i < GEMM_N; i += THREADS / 32) {
    PrefetchBytes(b + (u64)i * B_LEADING, (end - first) * INPUT_BYTES);
  }
#endif
}

#else
#define PrefetchWeights(b, stretch, skipped)
#endif
