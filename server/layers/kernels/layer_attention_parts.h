// What both forms of attention share. A block takes TILE_Q queries of one head, and passes over the
// keys once: its sums are relative to the largest score so far, and shrink when that grows.

#include "layer_words.h"

// Where the largest score starts. It is finite, so that keys whose mask is minus infinity weigh 0
// even if no other has come yet.
#define LOWEST (-3.402823466e38f)

#ifdef TUNER_OPENCL
#define WEIGHT(difference) exp(difference)
#else
#define WEIGHT(difference) __expf(difference)
#endif

#define QUERY_TILES CEIL_DIV(QUERIES, TILE_Q)
#define AT_BLOCK                                                                    \
  const int c0 = BLOCK_X / QUERY_TILES / HEADS, c1 = BLOCK_X / QUERY_TILES % HEADS; \
  const u32 first_query = BLOCK_X % QUERY_TILES * TILE_Q;

// Those past the end repeat the last.
#define QUERY(query) ((int)(QUERIES % TILE_Q == 0 ? (query) : AtMost(query, QUERIES - 1)))
#define KEY(key) ((int)(KEYS % TILE_K == 0 ? (key) : AtMost(key, KEYS - 1)))

// Turns a product into a score.
#define SCORE(product, query, key)                                                             \
  {                                                                                            \
    enum { width = 1 };                                                                        \
    const int c2 = QUERY(query), c3 = KEY(key);                                                \
    float mask = 0;                                                                            \
    MASK product = KEYS % TILE_K == 0 || (key) < KEYS ? FMA(product, SCALE, mask) : -INFINITE; \
  }

// Writes what comes of four neighbouring channels of one query. One that sees no key gives zeros.
#define FINISH_QUAD(sum, total, query, quad)                                            \
  {                                                                                     \
    enum { width = WIDTH };                                                             \
    const float share = (total) == 0 ? 0 : 1.f / (total);                               \
    const float four[4] = {sum.x * share, sum.y * share, sum.z * share, sum.w * share}; \
    UNROLL for (int part = 0; part < 4; part += WIDTH) {                                \
      const int c2 = (query), c3 = (quad)*4 + part;                                     \
      const float* attended = four + part;                                              \
      if (c2 < QUERIES && c3 < CHANNELS) {                                              \
        FINISH                                                                          \
      }                                                                                 \
    }                                                                                   \
  }

FUNCTION float4 AddScaled(float4 sum, float factor, float4 term) {
  return FLOAT4(FMA(factor, term.x, sum.x), FMA(factor, term.y, sum.y), FMA(factor, term.z, sum.z),
                FMA(factor, term.w, sum.w));
}
