// What the tuned layers are checked against. One thread takes a whole row, element by element,
// over the axes as they were given, and sums more widely than fp32.

#include "layer_values.h"
#include "wide_sum.h"

typedef u64 Words;
#define READ(words, type, from, run, step) words = *(from);
#define ELEMENT(words, type, run) FROM_##type(words)
#define WRITE(type, to, count, run, step, element) EACH_ELEMENT*(to) = TO_##type(element);

#define AT_ITEM                          \
  const bool valid = true, leads = true; \
  COORDINATES
#define EACH_ITEM NO_UNROLL for (u32 along = 0; along < ROW_PACKS; ++along)
#define FIRST_ITEM for (u32 along = 0; along < 1; ++along)
#define EACH_TAP NO_UNROLL for (int tap = 0; tap < TAPS; ++tap)

typedef Wide Total_Real;
typedef Integer Total_Integer;
#define START_ROW(operation, Kind, total) Total_##Kind total = operation##_START_##Kind;
#define TOTAL(total) total
#define END_ROW(operation, Kind, total)

#define EACH_PLACE(count) \
  for (u32 place = BLOCK_X * THREADS + THREAD; place < count; place += BLOCKS_X * THREADS)

#ifndef KEYS

KERNEL(THREADS) Reference(PARAMETERS) {
  enum { width = 1 };
  EACH_PLACE(PLACES) {
    TOTAL_ROWS
    WRITE_OUTPUTS
  }
}

#else

KERNEL(THREADS) Reference(PARAMETERS) {
  enum { width = 1 };
  EACH_PLACE(BATCH * HEADS * QUERIES) {
    const int c0 = place / QUERIES / HEADS, c1 = place / QUERIES % HEADS, c2 = place % QUERIES;
    Wide sums[CHANNELS], total = 0;
    NO_UNROLL for (int c = 0; c < CHANNELS; ++c) sums[c] = 0;
    float largest = -INFINITE;
    NO_UNROLL for (int pass = 0; pass < 2; ++pass) {
      NO_UNROLL for (int c3 = 0; c3 < KEYS; ++c3) {
        Wide product = 0;
        for (int d = 0; d < DEPTH; ++d) {
          product += (Wide)FROM_INPUT(Q_LINE(c2)[d * Q_STEP]) * FROM_INPUT(K_LINE(c3)[d * K_STEP]);
        }
        float mask = 0;
        MASK
            // In fp32, where a large mask swallows the product just as it does in the model.
            const float score = FMA((float)product, SCALE, mask);
        if (pass == 0) {
          largest = fmax(largest, score);
          continue;
        }
        const Wide weight = score == -INFINITE ? 0 : exp(score - largest);
        total += weight;
        for (int c = 0; c < CHANNELS; ++c) sums[c] += weight * FROM_INPUT(V_LINE(c3)[c * V_STEP]);
      }
    }
    NO_UNROLL for (int c3 = 0; c3 < CHANNELS; ++c3) {
      const float attended[1] = {total == 0 ? 0 : (float)(sums[c3] / total)};
      FINISH
    }
  }
}

#endif
