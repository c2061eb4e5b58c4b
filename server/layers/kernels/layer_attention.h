// Attention in fp32 arithmetic, for any device. LANES threads share ITEMS queries. They divide a
// tile's keys among them for the scores, and then the channels for the sums. A quad is four
// neighbouring elements of a line.

#define LANE_STRIDE 1
#define GROUPS (THREADS / LANES)
#define TILE_Q (GROUPS * ITEMS)

#include "layer_attention_parts.h"
#include "layer_lanes.h"

#define DEPTH_QUADS CEIL_DIV(DEPTH, 4)
#define CHANNEL_QUADS CEIL_DIV(CHANNELS, 4)
#define OWN_KEYS (TILE_K / LANES)
#define OWN_QUADS CEIL_DIV(CHANNEL_QUADS, LANES)
// Lines of an odd length in quads start in different banks.
#define PITCH(quads) ((quads) | 1)

// Elements past the line's length are zero.
FUNCTION Input4 ReadQuad(GLOBAL const Input* line, u32 quad, u32 length, i64 step, bool wide) {
  if (wide) return ((GLOBAL const Input4*)line)[quad];
  Input part[4];
  UNROLL for (u32 j = 0; j < 4; ++j) {
    const Input element = line[AtMost(quad * 4 + j, length - 1) * step];
    part[j] = quad * 4 + j < length ? element : 0;
  }
  Input4 whole;
#if INPUT_BYTES == 4
  whole.x = part[0], whole.y = part[1], whole.z = part[2], whole.w = part[3];
#else
  whole.x = part[0] | (u32)part[1] << 16, whole.y = part[2] | (u32)part[3] << 16;
#endif
  return whole;
}

// A tile passes through registers, so that the next is on its way while this one is in use.
#define SHARE(lines, length) CEIL_DIV((lines)*CEIL_DIV(length, 4), THREADS)
#define FETCH(held, X, CLAMP, first, lines, length)                                              \
  UNROLL for (u32 j = 0; j < SHARE(lines, length); ++j) {                                        \
    const u32 quads = CEIL_DIV(length, 4), at = AtMost(j * THREADS + THREAD, lines * quads - 1); \
    held[j] =                                                                                    \
        ReadQuad(X##_LINE(CLAMP(first + at / quads)), at % quads, length, X##_STEP, X##_WIDE);   \
  }
#define DEPOSIT(tile, held, lines, length)                                       \
  UNROLL for (u32 j = 0; j < SHARE(lines, length); ++j) {                        \
    const u32 quads = CEIL_DIV(length, 4), at = j * THREADS + THREAD;            \
    if (at < lines * quads) tile[at / quads][at % quads] = FROM_INPUT4(held[j]); \
  }

#define EACH_QUERY UNROLL for (u32 i = 0; i < ITEMS; ++i)
#define EACH_KEY UNROLL for (u32 j = 0; j < OWN_KEYS; ++j)
#define EACH_QUAD UNROLL for (u32 j = 0; j < OWN_QUADS; ++j)

KERNEL(THREADS) Attend(PARAMETERS) {
  SHARED float4 q_tile[TILE_Q][PITCH(DEPTH_QUADS)];
  SHARED float4 k_tile[TILE_K][PITCH(DEPTH_QUADS)];
  SHARED float4 v_tile[TILE_K][CHANNEL_QUADS];
  SHARED float4 weights[TILE_Q][PITCH(TILE_K / 4)];
  SHARED float meeting[MEETING(ITEMS)];
  ADMIT_NEXT_STEP();
  AT_BLOCK
  const u32 lane = THREAD % LANES, group = THREAD / LANES;
  AWAIT_EARLIER_STEPS();

  Input4 held_q[SHARE(TILE_Q, DEPTH)];
  Input4 held_k[SHARE(TILE_K, DEPTH)];
  Input4 held_v[SHARE(TILE_K, CHANNELS)];
  FETCH(held_q, Q, QUERY, first_query, TILE_Q, DEPTH)
  FETCH(held_k, K, KEY, 0, TILE_K, DEPTH)
  FETCH(held_v, V, KEY, 0, TILE_K, CHANNELS)
  DEPOSIT(q_tile, held_q, TILE_Q, DEPTH)

  float largest[ITEMS], totals[ITEMS];
  float4 sums[ITEMS][OWN_QUADS];
  EACH_QUERY {
    largest[i] = LOWEST, totals[i] = 0;
    EACH_QUAD sums[i][j] = FLOAT4(0, 0, 0, 0);
  }

  NO_UNROLL for (u32 first_key = 0; first_key < KEYS; first_key += TILE_K) {
    DEPOSIT(k_tile, held_k, TILE_K, DEPTH)
    DEPOSIT(v_tile, held_v, TILE_K, CHANNELS)
    BARRIER();
    if (first_key + TILE_K < KEYS) {
      FETCH(held_k, K, KEY, first_key + TILE_K, TILE_K, DEPTH)
      FETCH(held_v, V, KEY, first_key + TILE_K, TILE_K, CHANNELS)
    }

    float scores[ITEMS][OWN_KEYS];
    EACH_QUERY EACH_KEY scores[i][j] = 0;
    UNROLL_BY(4) for (u32 d = 0; d < DEPTH_QUADS; ++d) {
      EACH_KEY {
        const float4 k = k_tile[j * LANES + lane][d];
        EACH_QUERY {
          const float4 q = q_tile[i * GROUPS + group][d];
          scores[i][j] = FMA(q.w, k.w, FMA(q.z, k.z, FMA(q.y, k.y, FMA(q.x, k.x, scores[i][j]))));
        }
      }
    }

    float raised[ITEMS];
    EACH_QUERY {
      raised[i] = largest[i];
      EACH_KEY {
        SCORE(scores[i][j], first_query + i * GROUPS + group, first_key + j * LANES + lane)
        raised[i] = fmax(raised[i], scores[i][j]);
      }
    }
    COMBINE(fmax, raised, ITEMS, meeting)
    EACH_QUERY {
      const float shrink = WEIGHT(largest[i] - raised[i]);
      largest[i] = raised[i];
      totals[i] *= shrink;
      EACH_QUAD sums[i][j] = AddScaled(FLOAT4(0, 0, 0, 0), shrink, sums[i][j]);
      EACH_KEY {
        const float weight = WEIGHT(scores[i][j] - raised[i]);
        totals[i] += weight;
        ((LOCAL float*)weights[i * GROUPS + group])[j * LANES + lane] = weight;
      }
    }
    BARRIER();

    UNROLL_BY(2) for (u32 key = 0; key < TILE_K; key += 4) {
      EACH_QUAD {
        const u32 quad = AtMost(j * LANES + lane, CHANNEL_QUADS - 1);
        EACH_QUERY {
          const float4 w = weights[i * GROUPS + group][key / 4];
          sums[i][j] = AddScaled(sums[i][j], w.x, v_tile[key][quad]);
          sums[i][j] = AddScaled(sums[i][j], w.y, v_tile[key + 1][quad]);
          sums[i][j] = AddScaled(sums[i][j], w.z, v_tile[key + 2][quad]);
          sums[i][j] = AddScaled(sums[i][j], w.w, v_tile[key + 3][quad]);
        }
      }
    }
    BARRIER();
  }

  COMBINE(ADD_Real, totals, ITEMS, meeting)
  EACH_QUERY EACH_QUAD {
    FINISH_QUAD(sums[i][j], totals[i], first_query + i * GROUPS + group, j * LANES + lane)
  }
}
