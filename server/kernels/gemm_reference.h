// The product as its definition reads, in plain tiles. It shares only the 16-bit conversions with
// the tuned kernel, so that a mistake there cannot confirm itself. Sizes are arguments, so one
// compilation serves every shape. A_TYPE, B_TYPE, BIAS_TYPE and D_TYPE are numbers of v1::DataType.

#include "elements.h"
#include "wide_sum.h"

#define E4M3 14
#define E5M2 15
#define E4M3_FNUZ 16
#define E5M2_FNUZ 17

// A block of 64 threads takes a square of D, and DEPTH terms at a time. Each thread has
// DOWN x ACROSS sums, spread evenly over the square.
#define SIDE 64
#define DEPTH 32
#define DOWN 8
#define ACROSS 8
// In float4s. The spare one keeps the rows of a tile on different banks.
#define PITCH (DEPTH / 4 + 1)
// So many terms are summed in registers, and then added to a total that is kept out of them.
#define RUN 256
// How many a thread has in flight. More would take the registers that its sums need.
#define LOADS 16

FUNCTION u32 FractionBits(int type) { return type == E4M3 || type == E4M3_FNUZ ? 3 : 2; }

// The bits of an fp8 number, moved to their places in an fp32 one, make a number this much smaller.
FUNCTION float Fp8Scale(int type) {
  const u32 bias = (FractionBits(type) == 3 ? 7 : 15) + (type >= E4M3_FNUZ ? 1 : 0);
  return FLOAT_FROM_BITS((254 - bias) << 23);
}

// fp8 is taken to be finite.
FUNCTION float Load(GLOBAL const u8* from, i64 place, int type) {
  if (type == DATA_TYPE_F32) return ((GLOBAL const float*)from)[place];
  if (type == DATA_TYPE_F16) return FromHalf(((GLOBAL const u16*)from)[place]);
  if (type == DATA_TYPE_BF16) return FromBfloat(((GLOBAL const u16*)from)[place]);
  const u32 bits = from[place];
  return FLOAT_FROM_BITS(bits >> 7 << 31 | (bits & 127) << (23 - FractionBits(type))) *
         Fp8Scale(type);
}

// To nearest, and to the largest number if it is too large.
FUNCTION u8 ToFp8(float value, int type) {
  const u32 cut = 23 - FractionBits(type), largest = type == E4M3 ? 126 : type == E5M2 ? 123 : 127;
  const u32 bits = BITS_OF_FLOAT(fabs(value) / Fp8Scale(type));
  const u32 size = (bits + (1u << (cut - 1)) - 1 + (bits >> cut & 1)) >> cut;
  return (value < 0 && size != 0 ? 128 : 0) | (size < largest ? size : largest);
}

FUNCTION void Store(GLOBAL u8* to, i64 place, int type, float value) {
  if (type == DATA_TYPE_F32) {
    ((GLOBAL float*)to)[place] = value;
  } else if (type < E4M3) {
    ((GLOBAL u16*)to)[place] = type == DATA_TYPE_F16 ? ToHalf(value) : ToBfloat(value);
  } else {
    to[place] = ToFp8(value, type);
  }
}

// Fills a tile from the element `first` on, with zeros past the `rows` and `terms` that are left.
// Neighbouring threads read neighbouring elements.
FUNCTION void Stage(LOCAL float* tile, GLOBAL const u8* from, int type, i64 first, i64 row_step,
                    i64 term_step, int rows, int terms) {
  const bool along = term_step == 1;
  const int row = along ? THREAD / DEPTH : THREAD % SIDE, down = along ? THREADS / DEPTH : 0;
  const int term = along ? THREAD % DEPTH : THREAD / SIDE, on = along ? 0 : THREADS / SIDE;
  i64 place = first + row * row_step + term * term_step;
  const i64 step = down * row_step + on * term_step;
  const int inside = row >= rows || term >= terms ? 0
                     : along                      ? CEIL_DIV(rows - row, THREADS / DEPTH)
                                                  : CEIL_DIV(terms - term, THREADS / SIDE);
  tile += row * PITCH * 4 + term;
  NO_UNROLL for (int done = 0; done < SIDE * DEPTH / THREADS; done += LOADS) {
    float values[LOADS];
    UNROLL for (int i = 0; i < LOADS; ++i, place += step) {
      values[i] = done + i < inside ? Load(from, place, type) : 0;
    }
    UNROLL for (int i = 0; i < LOADS; ++i, tile += down * PITCH * 4 + on)* tile = values[i];
  }
}

#if A_TYPE == DATA_TYPE_F32 || B_TYPE == DATA_TYPE_F32
typedef WideSum Run;
#define NO_RUN NoSum()
#define ADD(run, x, y) run = AddProduct(run, x, y)
#define SUM_OF(run) run.sum
#else
// Products of narrow inputs are exact in fp32.
typedef float Run;
#define NO_RUN 0
#define ADD(run, x, y) run = FMA(x, y, run)
#define SUM_OF(run) run
#endif

// Each operand has a step for the batch, for a row and for a column. C is read only if beta is not
// 0, the bias only if one of its steps is not, and the scales only if their step is not negative.
KERNEL(THREADS)
Reference(GLOBAL u8* d, GLOBAL const u8* a, GLOBAL const u8* b, GLOBAL const u8* c,
          GLOBAL const u8* bias, GLOBAL const float* scale_a, GLOBAL const float* scale_b,
          i64 batch, i64 m, i64 n, i64 k, i64 a_batch, i64 a_row, i64 a_column, i64 b_batch,
          i64 b_row, i64 b_column, i64 d_batch, i64 d_row, i64 bias_row, i64 bias_column,
          i64 scale_step, i64 activation, float alpha, float beta) {
  SHARED float4 a_tile[SIDE * PITCH], b_tile[SIDE * PITCH];
  const i64 down = CEIL_DIV(m, SIDE), across = CEIL_DIV(n, SIDE);
  const int y = THREAD / (SIDE / ACROSS), x = THREAD % (SIDE / ACROSS);
  for (i64 square = BLOCK_X; square < batch * down * across; square += BLOCKS_X) {
    const i64 matrix = square / down / across;
    const i64 top = square % down * SIDE, left = square / down % across * SIDE;
    const int rows = (int)(m - top), columns = (int)(n - left);
    const bool is_inside = y < rows && x < columns;
    volatile Wide sums[DOWN * ACROSS];
    Run runs[DOWN * ACROSS];
    UNROLL for (int i = 0; i < DOWN * ACROSS; ++i) {
      sums[i] = 0;
      runs[i] = NO_RUN;
    }

    for (int term = 0; term < k; term += DEPTH) {
      const int terms = (int)k - term;
      Stage((LOCAL float*)a_tile, a, A_TYPE, matrix * a_batch + top * a_row + term * a_column,
            a_row, a_column, rows, terms);
      Stage((LOCAL float*)b_tile, b, B_TYPE, matrix * b_batch + left * b_column + term * b_row,
            b_column, b_row, columns, terms);
      BARRIER();
      if (is_inside) {
        NO_UNROLL for (int four = 0; four < DEPTH / 4; ++four) {
          float4 q[ACROSS];
          UNROLL for (int j = 0; j < ACROSS; ++j) {
            q[j] = b_tile[(x + j * (SIDE / ACROSS)) * PITCH + four];
          }
          UNROLL for (int i = 0; i < DOWN; ++i) {
            const float4 p = a_tile[(y + i * (SIDE / DOWN)) * PITCH + four];
            UNROLL for (int j = 0; j < ACROSS; ++j) {
              ADD(runs[i * ACROSS + j], p.x, q[j].x);
              ADD(runs[i * ACROSS + j], p.y, q[j].y);
              ADD(runs[i * ACROSS + j], p.z, q[j].z);
              ADD(runs[i * ACROSS + j], p.w, q[j].w);
            }
          }
        }
        if (term % RUN == RUN - DEPTH || terms <= DEPTH) {
          UNROLL for (int i = 0; i < DOWN * ACROSS; ++i) {
            sums[i] = sums[i] + SUM_OF(runs[i]);
            runs[i] = NO_RUN;
          }
        }
      }
      BARRIER();
    }

    NO_UNROLL for (int i = 0; i < DOWN * ACROSS; ++i) {
      const i64 row = top + y + i / ACROSS * (SIDE / DOWN);
      const i64 column = left + x + i % ACROSS * (SIDE / ACROSS);
      if (row >= m || column >= n) continue;
      const i64 place = matrix * d_batch + row * d_row + column;
      Wide value = alpha * sums[i];
      if (scale_step >= 0) value *= (Wide)scale_a[row * scale_step] * scale_b[column * scale_step];
      if (beta != 0) value += (Wide)beta * Load(c, place, D_TYPE);
      if (bias_row + bias_column != 0) {
        value += Load(bias, row * bias_row + column * bias_column, BIAS_TYPE);
      }
      Store(d, place, D_TYPE, (float)Activate(value, activation));
    }
  }
}
