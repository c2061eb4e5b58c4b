// How one operand's tiles lie in shared memory, and how they get there. It is included once for A
// and once for B, with X(name) giving A_name or B_name. A "row" is a row of A or a column of B.
//
//   X(K_MAJOR)         whether a row's terms are neighbours in memory, or a term's rows are
//   X(WIDTH)           the elements that one aligned load can take
//   X(TERMS)           its terms; whatever lies past them, or past its rows, reads as zero
//   X(RAGGED)          whether any tile reaches past its rows
//   X(LEADING)         elements from one line to the next, a line being a row or a term
//   X(STRIDE)          elements from one matrix of the batch to the next
//   X(ROW_STEP)        a tile's first row times this is where the tile starts
//   X(TERM_STEP)       the same for its first term
//   X(GATHERED)        whether RowOf, TermOf and IsStored say where elements lie instead
//   X(TILE)            the rows of a tile
//   X(BUNDLE)          how many neighbouring lines one thread reads
//
// A tile keeps the operand's own order, line by line. Where a wave reads many lines at once, they
// are put in different banks: by 16 spare bytes, or with SWIZZLE by permuting each 128 bytes.

#define LINES (X(K_MAJOR) ? X(TILE) : TILE_K)
#define LINE_BYTES ((X(K_MAJOR) ? TILE_K : X(TILE)) * INPUT_BYTES)
#define SKEWED (X(K_MAJOR) || METHOD != METHOD_PLAIN)
#define GAP (SKEWED && !SWIZZLE ? 16 : 0)
#define PIECE_BYTES (X(WIDTH) * INPUT_BYTES)

// A thread copies the same piece of several lines.
#define PIECES (LINE_BYTES / PIECE_BYTES)
#define LINE_STEP (THREADS / PIECES)
#define COPIES CEIL_DIV(LINES, LINE_STEP)

enum { X(BYTES) = CEIL_DIV(LINES * LINE_BYTES + CEIL_DIV(LINES, X(BUNDLE)) * GAP, 128) * 128 };

// The place of element `along` of a line is the sum of its Base, which adds up over steps, and its
// Twist, whose steps combine by exclusive or.
#if SKEWED && SWIZZLE

// Longer lines are cut into panels, as `wgmma` wants them.
#define PANEL (LINE_BYTES < 128 ? LINE_BYTES : 128)
FUNCTION u32 X(Base)(u32 line, u32 along) {
  return along * INPUT_BYTES / PANEL * (LINES * PANEL) + line / (128 / PANEL) * 128;
}
FUNCTION u32 X(Twist)(u32 line, u32 along) {
  const u32 key = line / (X(BUNDLE) * PANEL > 128 ? X(BUNDLE) : 128 / PANEL) % 8;
  return (line % (128 / PANEL) * PANEL + along * INPUT_BYTES % PANEL) ^ key * 16;
}
#undef PANEL

#else

FUNCTION u32 X(Base)(u32 line, u32 along) {
  return line * LINE_BYTES + line / X(BUNDLE) * GAP + along * INPUT_BYTES;
}
FUNCTION u32 X(Twist)(u32 line, u32 along) { return 0; }

#endif

FUNCTION u32 X(Place)(u32 line, u32 along) { return X(Base)(line, along) + X(Twist)(line, along); }

FUNCTION u32 X(PlaceOf)(u32 row, u32 term) {
  return X(K_MAJOR) ? X(Place)(row, term) : X(Place)(term, row);
}

// The element that lies some rows and terms past `place`, at the cost of one instruction at most.
// Adding those steps to the row and the term of `place` must not carry.
FUNCTION LOCAL char* X(At)(LOCAL char* tile, u32 place, u32 rows, u32 terms) {
  const u32 line = X(K_MAJOR) ? rows : terms;
  const u32 along = X(K_MAJOR) ? terms : rows;
  return tile + (place ^ X(Twist)(line, along)) + X(Base)(line, along);
}

#if PIECE_BYTES == 16
#define PIECE float4
#define ZERO FLOAT4(0.0f, 0.0f, 0.0f, 0.0f)
#elif PIECE_BYTES == 8
#define PIECE u64
#define ZERO 0
#else
#define PIECE X(Word)
#define ZERO 0
#if PIECE_BYTES == 4
typedef u32 PIECE;
#else
typedef u16 PIECE;
#endif
#endif

// Bypassing the first-level cache is slow unless both ends of a copy are aligned alike.
#if PIECE_BYTES == 16 && GAP == 0 && !X(GATHERED)
#define LEVEL "cg"
#else
#define LEVEL "ca"
#endif

#define ROWS_OF(copy) (X(K_MAJOR) ? (copy)*LINE_STEP : 0)
#define TERMS_OF(copy) (X(K_MAJOR) ? 0 : (copy)*LINE_STEP)
#define TARGET(copy) (LOCAL PIECE*)X(At)(tile, copier->place, ROWS_OF(copy), TERMS_OF(copy))

// One thread's share of the copying, from round to round.
typedef struct {
  GLOBAL const Input* from;
  u32 term;
  u32 place;
#if X(GATHERED)
  Row rows[X(K_MAJOR) ? COPIES : 1];
#else
  // From its first row on.
  int rows_left;
#endif
} X(Copier);

typedef struct {
  PIECE pieces[COPIES];
} X(Held);

FUNCTION void X(BeginCopying)(X(Copier) * copier, GLOBAL const Input* data, Stretch stretch,
                              INDEX first_row, INDEX rows) {
  const u32 line = THREAD / PIECES;
  const u32 along = THREAD % PIECES * X(WIDTH);
  const INDEX row = first_row + (X(K_MAJOR) ? line : along);
  copier->place = KeepInRegister(X(Place)(line, along));
  copier->term = stretch.first_term + (X(K_MAJOR) ? along : line);
  copier->from = data + (u64)stretch.tile.matrix * X(STRIDE);
#if X(GATHERED)
  // Rows past the end repeat the first one, and their sums are never stored.
  UNROLL for (int i = 0; i < (X(K_MAJOR) ? COPIES : 1); ++i) {
    copier->rows[i] = RowOf(!X(RAGGED) || row + ROWS_OF(i) < rows ? row + ROWS_OF(i) : 0);
  }
#else
  copier->rows_left = row + X(TILE) < rows ? X(TILE) : (int)(rows - row);
  copier->from += (u64)first_row * X(ROW_STEP) + (u64)stretch.first_term * X(TERM_STEP) +
                  (u64)line * X(LEADING) + along;
#endif
}

FUNCTION void X(StartCopies)(X(Copier) * copier, X(Held) * held, LOCAL char* tile) {
#if X(GATHERED)
  Term term = TermOf(copier->term);
#endif
  UNROLL for (int i = 0; i < COPIES; ++i) {
    if (!IN_RANGE(i, LINES * PIECES)) continue;
    const bool in_sum = X(TERMS) >= PADDED_K || copier->term + TERMS_OF(i) < X(TERMS);
#if X(GATHERED)
#if !X(K_MAJOR)
    if (i > 0) term = TermOf(copier->term + TERMS_OF(i));
#endif
    const Row row = copier->rows[X(K_MAJOR) ? i : 0];
    const bool stored = IsStored(row, term);
    GLOBAL const Input* from = copier->from + (row.offset + term.offset);
#else
    const bool stored = !X(RAGGED) || ROWS_OF(i) < copier->rows_left;
    GLOBAL const Input* from = copier->from + (u64)i * LINE_STEP * X(LEADING);
#endif
    COPY_START(held->pieces[i], ZERO, TARGET(i), (GLOBAL const PIECE*)from, in_sum & stored, LEVEL);
  }
  copier->term += TILE_K;
#if !X(GATHERED)
  copier->from += (u64)TILE_K * X(TERM_STEP);
#endif
}

#if !ASYNC_COPY
FUNCTION void X(FinishCopies)(const X(Copier) * copier, const X(Held) * held, LOCAL char* tile) {
  UNROLL for (int i = 0; i < COPIES; ++i) {
    if (IN_RANGE(i, LINES * PIECES)) *TARGET(i) = held->pieces[i];
  }
}
#endif

#undef LINES
#undef LINE_BYTES
#undef SKEWED
#undef GAP
#undef PIECE_BYTES
#undef PIECES
#undef LINE_STEP
#undef COPIES
#undef PIECE
#undef ZERO
#undef LEVEL
#undef ROWS_OF
#undef TERMS_OF
#undef TARGET
#undef X
