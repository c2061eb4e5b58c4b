// A product of matrices that lie in memory with strides.

#define A_GATHERED 0
#define A_ROW_STEP (A_K_MAJOR ? A_LEADING : 1)
#define B_GATHERED 0
#define B_ROW_STEP (B_K_MAJOR ? B_LEADING : 1)

#include "gemm_core.h"
