// Which part of the work a block does. A stretch is some of the rounds of one tile.
//
// Without STREAM, the grid is the batch's tiles by SPLITS, and each block has one stretch. With it,
// the first WHOLE_TILES blocks have a tile each. The other tiles are too few to fill the device, so
// their rounds are laid end to end and dealt out, STREAM_ROUNDS to a block. That is less than
// ROUNDS, so such a block has one stretch or two.

// With OPEN_M there is no GEMM_M, and M is the last argument of each kernel.
#if OPEN_M
#define M_PARAMETER , u32 m
#define ROWS_OF_D m
#define RAGGED_M 1
#else
#define M_PARAMETER
#define ROWS_OF_D GEMM_M
#define RAGGED_M (GEMM_M % TILE_M != 0)
#endif
#define RAGGED_N (GEMM_N % TILE_N != 0)

typedef struct {
  // Which matrix of the batch.
  u32 matrix;
  INDEX row;
  u32 column;
  // Of the whole matrix.
  INDEX rows;
} Tile;

// Blocks go down GROUP_M tiles before they go across, so that those which run together share more
// of what they read.
FUNCTION Tile TileAt(u32 index, INDEX rows) {
  const u32 down = (u32)CEIL_DIV(rows, TILE_M);
  Tile tile;
  tile.rows = rows;
  tile.matrix = GEMM_BATCH == 1 ? 0 : index / (down * (u32)TILES_N);
  index -= tile.matrix * down * (u32)TILES_N;
  const u32 top = !OPEN_M && GROUP_M >= down ? 0 : index / (u32)(GROUP_M * TILES_N) * GROUP_M;
  const u32 within = index - top * (u32)TILES_N;
  const bool whole = (down % GROUP_M == 0) | (top + GROUP_M <= down);
  const u32 across = whole ? within / GROUP_M : within / ((down - 1) % GROUP_M + 1);
  tile.row = (INDEX)(top + within - across * (whole ? GROUP_M : down % GROUP_M)) * TILE_M;
  tile.column = across * TILE_N;
  return tile;
}

// Where the blocks that share a tile leave their sums, in units of a tile.
typedef struct {
  u32 first;
  u32 count;
} Parts;

typedef struct {
  Tile tile;
  u32 first_term;
  u32 rounds;
  // The tile's number among those that are shared, its parts, and which of them this is.
  u32 shared;
  Parts parts;
  u32 part;
} Stretch;

#if STREAM

FUNCTION Parts PartsOf(u32 shared) {
  const u32 block = shared * ROUNDS / STREAM_ROUNDS;
  // From one stretch to the next, the block or the tile goes up, so no two have the same sum.
  const Parts parts = {block + shared, (shared * ROUNDS + ROUNDS - 1) / STREAM_ROUNDS - block + 1};
  return parts;
}

FUNCTION Stretch StretchOfBlock(u32 turn, INDEX rows) {
  const bool whole = WHOLE_TILES > 0 && BLOCK_X < WHOLE_TILES;
  const u32 block = whole ? 0 : BLOCK_X - WHOLE_TILES;
  const u32 start = block * STREAM_ROUNDS;
  Stretch stretch;
  stretch.shared = start / ROUNDS + turn;
  const u32 first = turn == 0 ? start % ROUNDS : 0;
  const u32 end = start + STREAM_ROUNDS - stretch.shared * ROUNDS;
  stretch.tile = TileAt(whole ? BLOCK_X : WHOLE_TILES + stretch.shared, rows);
  stretch.first_term = first * TILE_K;
  stretch.rounds = (whole || end > ROUNDS ? ROUNDS : end) - first;
  stretch.parts = PartsOf(stretch.shared);
  if (whole) stretch.parts.count = 1;
  stretch.part = block + stretch.shared;
  return stretch;
}

FUNCTION u32 StretchesOfBlock() {
  if (WHOLE_TILES > 0 && BLOCK_X < WHOLE_TILES) return 1;
  const u32 start = (BLOCK_X - WHOLE_TILES) * STREAM_ROUNDS;
  const u32 tiles = (u32)GEMM_BATCH * (u32)CEIL_DIV(GEMM_M, TILE_M) * (u32)TILES_N - WHOLE_TILES;
  return start % ROUNDS + STREAM_ROUNDS > ROUNDS && start / ROUNDS + 1 < tiles ? 2 : 1;
}

#else

#define WHOLE_TILES 0

FUNCTION Parts PartsOf(u32 shared) {
  const Parts parts = {shared * SPLITS, SPLITS};
  return parts;
}

FUNCTION Stretch StretchOfBlock(u32 turn, INDEX rows) {
  Stretch stretch;
  stretch.tile = TileAt(BLOCK_X, rows);
  stretch.first_term = SPLITS == 1 ? 0 : BLOCK_Y * (ROUNDS * TILE_K);
  stretch.rounds = ROUNDS;
  stretch.shared = BLOCK_X;
  stretch.parts = PartsOf(BLOCK_X);
  stretch.part = stretch.parts.first + BLOCK_Y;
  return stretch;
}

#endif
