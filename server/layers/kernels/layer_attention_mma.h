// Attention in fp16 on PTX's mma.m16n8k16, for sm_80 and later. A warp takes 16 * ITEMS queries,
// and SPLITS warps divide their keys and meet once, at the end.
//
// Operands go from global memory straight into fragments, in wide loads. That works because the
// order of a product's terms is free so long as Q and K agree, and the order of V's channels is
// undone when the sums are stored.

#define WARPS (THREADS / 32)
#define WARP_Q (16 * ITEMS)
#define TILE_Q (WARPS / SPLITS * WARP_Q)

#include "layer_attention_parts.h"

// A lane loads this many neighbouring channels of V, one for each of as many fragments.
#define RUN (CHANNELS % 64 == 0 ? 8 : 4)

FUNCTION void Mma(float* sum, u32 a0, u32 a1, u32 a2, u32 a3, u32 b0, u32 b1) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
      : "r"(a0), "r"(a1), "r"(a2), "r"(a3), "r"(b0), "r"(b1));
}

FUNCTION u32 Halves(const float* pair) {
  u32 bits;
  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(pair[1]), "f"(pair[0]));
  return bits;
}

#define EACH(index, count) UNROLL for (u32 index = 0; index < (count); ++index)

KERNEL(THREADS) Attend(PARAMETERS) {
  __shared__ float4 all_sums[WARPS][WARP_Q][CHANNELS / 4 + 1];
  __shared__ float all_largest[WARPS][WARP_Q], all_totals[WARPS][WARP_Q];
  ADMIT_NEXT_STEP();
  AT_BLOCK
  // Of a fragment of sums, a lane has the rows `line` and `line` + 8, and the `pair`th two columns.
  const u32 warp = THREAD / 32, line = THREAD % 32 / 4, pair = THREAD % 4;
  const u32 own_query = first_query + warp / SPLITS * WARP_Q + line;
  AWAIT_EARLIER_STEPS();

  uint4 q[2 * ITEMS][DEPTH / 32];
  float largest[2 * ITEMS], totals[2 * ITEMS];
  EACH(r, 2 * ITEMS) {
    EACH(d, DEPTH / 32) q[r][d] = ((const uint4*)Q_LINE(QUERY(own_query + 8 * r)))[4 * d + pair];
    largest[r] = LOWEST, totals[r] = 0;
  }
  float sums[ITEMS][CHANNELS / 8][4] = {};

  NO_UNROLL for (u32 first = warp % SPLITS * TILE_K; first < KEYS; first += SPLITS * TILE_K) {
    uint4 k[TILE_K / 8][DEPTH / 32];
    EACH(n, TILE_K / 8) EACH(d, DEPTH / 32) {
      k[n][d] = ((const uint4*)K_LINE(KEY(first + 8 * n + line)))[4 * d + pair];
    }
    u32 v[TILE_K / 8][2][CHANNELS / 16];
    EACH(n, TILE_K / 8) EACH(x, 2) EACH(j, CHANNELS / 8 / RUN) {
      const Input* from = V_LINE(KEY(first + 8 * n + 2 * pair + x)) + (8 * j + line) * RUN;
      ReadWords(v[n][x] + j * RUN / 2, (const u8*)from, 2, RUN, RUN, 1);
    }

    EACH(i, ITEMS) {
      float scores[TILE_K / 8][4] = {};
      EACH(d, DEPTH / 32) EACH(n, TILE_K / 8) {
        const uint4 upper = q[2 * i][d], lower = q[2 * i + 1][d];
        Mma(scores[n], upper.x, lower.x, upper.y, lower.y, k[n][d].x, k[n][d].y);
        Mma(scores[n], upper.z, lower.z, upper.w, lower.w, k[n][d].z, k[n][d].w);
      }

      EACH(h, 2) {
        const u32 r = 2 * i + h;
        float raised = largest[r];
        EACH(n, TILE_K / 8) EACH(x, 2) {
          SCORE(scores[n][2 * h + x], own_query + 8 * r, first + 8 * n + 2 * pair + x)
          raised = fmax(raised, scores[n][2 * h + x]);
        }
        EACH(bit, 2) raised = fmax(raised, __shfl_xor_sync(~0u, raised, 1 << bit));
        const float shrink = WEIGHT(largest[r] - raised);
        largest[r] = raised;
        totals[r] *= shrink;
        EACH(j, CHANNELS / 8) EACH(x, 2) sums[i][j][2 * h + x] *= shrink;
        EACH(n, TILE_K / 8) EACH(x, 2) {
          scores[n][2 * h + x] = WEIGHT(scores[n][2 * h + x] - raised);
          totals[r] += scores[n][2 * h + x];
        }
      }

      // Two fragments of sums lie as one of the left operand does.
      EACH(m, TILE_K / 16) EACH(j, CHANNELS / 8) {
        const u32 n = 2 * m, bytes = j % 2 == 0 ? 0x5410 : 0x7632;
        Mma(sums[i][j], Halves(scores[n]), Halves(scores[n] + 2), Halves(scores[n + 1]),
            Halves(scores[n + 1] + 2), __byte_perm(v[n][0][j / 2], v[n][1][j / 2], bytes),
            __byte_perm(v[n + 1][0][j / 2], v[n + 1][1][j / 2], bytes));
      }
    }
  }

  EACH(r, 2 * ITEMS) {
    EACH(bit, 2) totals[r] += __shfl_xor_sync(~0u, totals[r], 1 << bit);
    const u32 row = 8 * r + line;
    if (pair == 0) all_largest[warp][row] = largest[r], all_totals[warp][row] = totals[r];
    EACH(x, 2) EACH(quad, CHANNELS / 32) {
      const u32 j = 4 * quad, i = r / 2, at = r % 2 * 2 + x;
      all_sums[warp][row][((j / RUN * 8 + 2 * pair + x) * RUN + j % RUN) / 4] =
          FLOAT4(sums[i][j][at], sums[i][j + 1][at], sums[i][j + 2][at], sums[i][j + 3][at]);
    }
  }
  BARRIER();

  EACH(round, CEIL_DIV(TILE_Q * CHANNELS / 4, THREADS)) {
    const u32 at = round * THREADS + THREAD, query = at / (CHANNELS / 4),
              quad = at % (CHANNELS / 4);
    if (query >= TILE_Q) break;
    const u32 first_warp = query / WARP_Q * SPLITS, row = query % WARP_Q;
    float most = LOWEST, total = 0;
    float4 sum = FLOAT4(0, 0, 0, 0);
    EACH(s, SPLITS) most = fmax(most, all_largest[first_warp + s][row]);
    EACH(s, SPLITS) {
      const float weight = WEIGHT(all_largest[first_warp + s][row] - most);
      total = FMA(weight, all_totals[first_warp + s][row], total);
      sum = AddScaled(sum, weight, all_sums[first_warp + s][row][quad]);
    }
    FINISH_QUAD(sum, total, first_query + query, quad)
  }
}
