// The product as its definition reads. It shares only the types' conversions with the tuned kernel,
// so that a mistake there cannot confirm itself. Each operand has a step for the batch, for a row
// and for a column.

#include "elements.h"
#include "wide_sum.h"

// A thread has PATCH x PATCH sums, and a block of 64 has 8 x 8 patches. With one sum to a thread, a
// large product would take a GPU many seconds.
#define PATCH 4
#define SIDE (8 * PATCH)

FUNCTION Wide Activate(Wide x, i64 activation) {
  const Wide one = 1, root_of_half = sqrt(one / 2), root_of_2_over_pi = one / sqrt(acos(one - 1));
  if (activation == 1) return x < 0 ? 0 : x;
  if (activation == 2) return x * (1 + erf(x * root_of_half)) / 2;
  if (activation == 3)
    return x * (1 + tanh(root_of_2_over_pi * (x + x * x * x * 44715 / 1000000))) / 2;
  if (activation == 4) return x / (1 + exp(-x));
  return x;
}

// C is read only if beta is not 0, and the bias only if one of its steps is not.
KERNEL(THREADS)
Reference(GLOBAL Output* d, GLOBAL const Input* a, GLOBAL const Input* b, GLOBAL const Output* c,
          GLOBAL const Output* bias, i64 batch, i64 m, i64 n, i64 k, i64 a_batch, i64 a_row,
          i64 a_column, i64 b_batch, i64 b_row, i64 b_column, i64 d_batch, i64 d_row, i64 bias_row,
          i64 bias_column, i64 activation, float alpha, float beta) {
  const i64 down = CEIL_DIV(m, SIDE), across = CEIL_DIV(n, SIDE);
  for (i64 square = BLOCK_X; square < batch * down * across; square += BLOCKS_X) {
    const i64 matrix = square / across / down;
    const i64 top = square / across % down * SIDE + THREAD / 8 * PATCH;
    const i64 left = square % across * SIDE + THREAD % 8 * PATCH;
    if (top >= m || left >= n) continue;
    WideSum sums[PATCH * PATCH];
    UNROLL for (int i = 0; i < PATCH * PATCH; ++i) sums[i] = NoSum();
    for (i64 term = 0; term < k; ++term) {
      Wide x[PATCH], y[PATCH];
      UNROLL for (int i = 0; i < PATCH; ++i) {
        const i64 row = top + i < m ? top + i : top, column = left + i < n ? left + i : left;
        x[i] = FROM_INPUT(a[matrix * a_batch + row * a_row + term * a_column]);
        y[i] = FROM_INPUT(b[matrix * b_batch + term * b_row + column * b_column]);
      }
      UNROLL for (int i = 0; i < PATCH * PATCH; ++i) {
        sums[i] = AddProduct(sums[i], x[i / PATCH], y[i % PATCH]);
      }
    }
    Wide results[PATCH * PATCH];
    UNROLL for (int i = 0; i < PATCH * PATCH; ++i) results[i] = sums[i].sum;
    NO_UNROLL for (int i = 0; i < PATCH * PATCH; ++i) {
      const i64 row = top + i / PATCH, column = left + i % PATCH;
      if (row >= m || column >= n) continue;
      const i64 place = matrix * d_batch + row * d_row + column;
      Wide x = alpha * results[i];
      if (beta != 0) x += (Wide)beta * FROM_OUTPUT(c[place]);
      if (bias_row + bias_column != 0)
        x += FROM_OUTPUT(bias[row * bias_row + column * bias_column]);
      d[place] = TO_OUTPUT((float)Activate(x, activation));
    }
  }
}
