// Takes a tile's finished sums through the epilogue. The includer says where D lies, by
// D_ROW_OFFSET(row), D_STRIDE and D_COLUMN_STEP, and by BIAS_STRIDE how far apart the columns'
// vectors are for the matrices of a batch.

// The vectors of a tile that a block stores, and the most that one of its threads does.
#define SHARE (SUM == SUM_BY_CLUSTER ? VECTORS / SPLITS : VECTORS)
#define FINALS CEIL_DIV(SHARE, THREADS)
#define FIRST_OF_SHARE (SUM == SUM_BY_CLUSTER ? BLOCK_Y * SHARE : 0)

// The extras that a thread holds at once.
#define HELD_EXTRAS (FINALS < 4 ? FINALS : FINALS < 16 || OUTPUT_BYTES == 4 ? 4 : 8)
// A few are loaded before the sums are made, which hides their latency.
#define EARLY_EXTRAS \
  (D_WIDE && FINALS * OUTPUT_BYTES <= 8 && !STREAM && (SPLITS == 1 || SUM != SUM_BY_LAUNCH))

// Of the vector first + THREAD + i * THREADS.
FUNCTION Spot SpotOf(Tile tile, u32 first, int i) {
  // The remainder tells the compiler which item a thread starts with.
  const u32 vector = first + (SLICES == 1 ? THREAD % LANES : THREAD);
#if COALESCE
  const u32 row = vector / ACROSS + i * (THREADS / ACROSS);
  const u32 column = tile.column + vector % ACROSS * 4;
#else
  const u32 item = vector / LANES + i * SLICES;
  const u32 row = RowOfItem(item, vector % LANES);
  const u32 column = tile.column + ColumnOfItem(item, vector % LANES);
#endif
  Spot spot;
  spot.row = tile.row + row;
  spot.column = tile.matrix * BIAS_STRIDE + column;
  spot.offset =
      (INDEX)tile.matrix * D_STRIDE + D_ROW_OFFSET(spot.row) + (INDEX)column * D_COLUMN_STEP;
  spot.has_row = !RAGGED_M || spot.row < tile.rows;
  spot.columns = RAGGED_N ? (int)GEMM_N - (int)column : 4;
  return spot;
}

FUNCTION void LoadHeldExtras(Extras* extras, Outputs outputs, Tile tile, int from) {
  UNROLL for (int i = 0; i < HELD_EXTRAS; ++i) {
    if (from + i < FINALS && IN_RANGE(from + i, SHARE)) {
      LoadExtras(extras + i, outputs, SpotOf(tile, FIRST_OF_SHARE, from + i));
    }
  }
}

// Starts what the epilogue reads on its way, before the sums are made.
FUNCTION void BeginExtras(Extras* extras, Outputs outputs, Tile tile) {
  if (EARLY_EXTRAS) LoadHeldExtras(extras, outputs, tile, 0);
#if defined(BETA) && CAN_PREFETCH && SPLITS == 1 && !STREAM
  const u32 run = 16 / OUTPUT_BYTES;
  if (EARLY_EXTRAS || !D_WIDE || (D_ROW_OFFSET(1) | D_STRIDE | GEMM_N | TILE_N) % run != 0) return;
  if (THREAD % 32 != 0) return;
  const Output* c = outputs.c + ((INDEX)tile.matrix * D_STRIDE + tile.column);
  const u32 bytes = min((u32)TILE_N, (u32)GEMM_N - tile.column) * OUTPUT_BYTES;
  NO_UNROLL for (u32 i = THREAD / 32; i < TILE_M && tile.row + i < tile.rows; i += THREADS / 32) {
    PrefetchBytes(c + D_ROW_OFFSET(tile.row + i), bytes);
  }
#endif
}

FUNCTION void StoreFinals(Outputs outputs, Tile tile, Extras* extras, const float4* finals) {
  UNROLL for (int from = 0; from < FINALS; from += HELD_EXTRAS) {
    if (!EARLY_EXTRAS) LoadHeldExtras(extras, outputs, tile, from);
    UNROLL for (int i = 0; i < HELD_EXTRAS; ++i) {
      if (from + i < FINALS && IN_RANGE(from + i, SHARE)) {
        StoreSpot(outputs, SpotOf(tile, FIRST_OF_SHARE, from + i), extras + i, finals[from + i]);
      }
    }
  }
}
