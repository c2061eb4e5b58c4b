// A forward convolution as products of matrices, one for each group. A row of A is the window of
// one output pixel, in the order (y, x, channel). INDEX is unsigned, so the offset of a window that
// starts in the padding wraps around, and wraps back for each of its elements that is stored.

#include "window.h"

#define GROUP_C (IN_C / GEMM_BATCH)

#if A_GATHERED

typedef struct {
  INDEX offset;
  u32 y;
  u32 x;
} Row;
typedef Row Term;

FUNCTION Row RowOf(INDEX m) {
  const INDEX image = BATCH == 1 ? 0 : m / OUT_W / OUT_H;
  const INDEX y = (m / OUT_W - image * OUT_H) * STRIDE_H - PAD_H;
  const INDEX x = m % OUT_W * STRIDE_W - PAD_W;
  Row row;
  row.y = (u32)y;
  row.x = (u32)x;
  row.offset = image * IMAGE_STEP + y * Y_STEP + x * X_STEP;
  return row;
}

FUNCTION Term TermOf(u32 k) {
  const u32 tap = FILTER_H * FILTER_W == 1 ? 0 : k / GROUP_C;
  Term term;
  term.y = tap / FILTER_W * DILATION_H;
  term.x = tap % FILTER_W * DILATION_W;
  term.offset = term.y * Y_STEP + (INDEX)term.x * X_STEP + (k - tap * GROUP_C) * CHANNEL_STEP;
  return term;
}

FUNCTION bool IsStored(Row row, Term term) {
  const bool inside_y = !PADDED_H || row.y + term.y < IN_H;
  const bool inside_x = !PADDED_W || row.x + term.x < IN_W;
  return inside_y & inside_x;
}

#endif

#define A_TERMS GEMM_K
#define A_ROWS GEMM_M
#define A_STRIDE (GROUP_C * CHANNEL_STEP)
// Where A is not gathered, each window is one pixel, and the input is a matrix as it lies.
#define A_LEADING IN_C
#define A_ROW_STEP IN_C
#define A_TERM_STEP 1

// As pack.h leaves the weights.
#define B_PACKED 1
#define B_ROWS (TILES_N * TILE_N)
#define B_TERMS PADDED_K
#define B_STRIDE ((u64)B_ROWS * PADDED_K)
#define B_LEADING (B_K_MAJOR ? TILE_K : TILE_N)
#define B_ROW_STEP PADDED_K
#define B_TERM_STEP TILE_N

#define WHOLE_FOURS (GEMM_N % 4 == 0)
#define D_STRIDE (GEMM_N * D_COLUMN_STEP)
#define BIAS_STRIDE GEMM_N

#include "gemm_core.h"
