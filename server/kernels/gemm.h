// A product of matrices that lie in memory with strides.

#define A_GATHERED 0
#define A_ROW_STEP (A_K_MAJOR ? A_LEADING : 1)
#define A_TERM_STEP (A_K_MAJOR ? 1 : A_LEADING)
#define B_PACKED 0
#define B_ROW_STEP (B_K_MAJOR ? B_LEADING : 1)
#define B_TERM_STEP (B_K_MAJOR ? 1 : B_LEADING)

#define D_ROW_OFFSET(row) ((row)*D_LEADING)
#define D_COLUMN_STEP 1
#define WHOLE_FOURS (GEMM_N % 4 == 0)
#define D_WIDE (WHOLE_FOURS && D_LEADING % 4 == 0 && D_STRIDE % 4 == 0)
#define BIAS_STRIDE 0

#include "gemm_core.h"
