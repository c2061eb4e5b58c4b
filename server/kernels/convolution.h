// A forward NHWC convolution as a product of matrices. A row of A is the window of one output
// pixel, in the weights' order (y, x, channel). INDEX is unsigned, so the offset of a window that
// starts in the padding wraps around, and wraps back for each of its elements that is stored.

typedef struct {
  INDEX offset;
  u32 y;
  u32 x;
} Row;
typedef Row Term;

FUNCTION Row RowOf(INDEX m) {
  Row row;
#if FILTER_H * FILTER_W == 1 && STRIDE_H * STRIDE_W == 1 && PAD_H + PAD_W == 0
  row.y = row.x = 0;
  row.offset = m * IN_C;
#else
  const INDEX image = BATCH == 1 ? 0 : m / OUT_W / OUT_H;
  const INDEX y = (m / OUT_W - image * OUT_H) * STRIDE_H - PAD_H;
  const INDEX x = m % OUT_W * STRIDE_W - PAD_W;
  row.y = (u32)y;
  row.x = (u32)x;
  row.offset = ((image * IN_H + y) * IN_W + x) * IN_C;
#endif
  return row;
}

FUNCTION Term TermOf(u32 k) {
  const u32 tap = FILTER_H * FILTER_W == 1 ? 0 : k / IN_C;
  Term term;
  term.y = tap / FILTER_W * DILATION_H;
  term.x = tap % FILTER_W * DILATION_W;
  term.offset = ((INDEX)term.y * IN_W + term.x) * IN_C + (k - tap * IN_C);
  return term;
}

FUNCTION bool IsStored(Row row, Term term) {
  const bool inside_y = PAD_H == 0 || row.y + term.y < IN_H;
  const bool inside_x = PAD_W == 0 || row.x + term.x < IN_W;
  return inside_y & inside_x;
}

#define A_GATHERED 1
#define A_ROWS GEMM_M
#define A_TERMS GEMM_K

// As pack.h leaves the weights: each tile's columns are a matrix of their own.
#define B_GATHERED 0
#define B_ROWS (TILES_N * TILE_N)
#define B_TERMS PADDED_K
#define B_LEADING TILE_N
#define B_STRIDE 0
#define B_ROW_STEP PADDED_K

#define D_LEADING GEMM_N
#define D_STRIDE 0

#include "gemm_core.h"
