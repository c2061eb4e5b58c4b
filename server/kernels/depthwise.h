// A convolution in which each output channel has one input channel. It has too few products for
// each load to be worth shared memory. A thread makes four channels of SPAN pixels along a row.

#define WHOLE_FOURS (OUT_C % 4 == 0)

// clang-format off
#include "elements.h"
#include "window.h"
#include "fours.h"
#include "epilogue.h"
// clang-format on

#define FOURS CEIL_DIV(OUT_C, 4)
#define SPANS CEIL_DIV(OUT_W, SPAN)
#define MULTIPLIER (OUT_C / IN_C)
// The filter's rows that a thread holds at once.
#define HELD_ROWS (FILTER_H * FILTER_W <= 16 ? FILTER_H : 1)

// A thread loads a strip of each row, in which neighbouring windows share what they can.
#define OVERLAPPING (DILATION_W == 1 && STRIDE_W < FILTER_W)
#define WINDOW_STEP (OVERLAPPING ? STRIDE_W : FILTER_W)
#define STRIP ((SPAN - 1) * WINDOW_STEP + FILTER_W)
#define X_IN_STRIP(i) \
  (OVERLAPPING ? (u32)(i) : (u32)(i) / FILTER_W * STRIDE_W + (u32)(i) % FILTER_W * DILATION_W)

// As pack.h leaves them: tap by tap, with whole fours of channels.
FUNCTION void LoadWeights(Input4* held, GLOBAL const Input4* weights, u32 top) {
  UNROLL for (int i = 0; i < HELD_ROWS * FILTER_W; ++i) {
    held[i] = weights[(u64)(top * FILTER_W + i) * FOURS];
  }
}

// The inputs of the output channels from `channel` on, or zeros in the padding.
FUNCTION Input4 LoadPixel(GLOBAL const Input* input, INDEX offset, u32 channel, bool stored) {
#if MULTIPLIER == 1
  return LoadOutputs(input + (offset + channel * CHANNEL_STEP), D_WIDE, CHANNEL_STEP,
                     !stored       ? 0
                     : WHOLE_FOURS ? 4
                                   : (int)(OUT_C - channel));
#else
#define INPUT_OF(i) \
  (stored && channel + i < OUT_C ? input[offset + (channel + i) / MULTIPLIER * CHANNEL_STEP] : zero)
  const Input zero = 0;
  return JoinOutputs(INPUT_OF(0), INPUT_OF(1), INPUT_OF(2), INPUT_OF(3));
#endif
}

FUNCTION void AddRow(float4* sums, const Input4* strip, const Input4* taps) {
  UNROLL for (int i = 0; i < SPAN * FILTER_W; ++i) {
    const float4 p = FROM_INPUT4(strip[i / FILTER_W * WINDOW_STEP + i % FILTER_W]);
    const float4 q = FROM_INPUT4(taps[i % FILTER_W]), sum = sums[i / FILTER_W];
    sums[i / FILTER_W] = FLOAT4(FMA(p.x, q.x, sum.x), FMA(p.y, q.y, sum.y), FMA(p.z, q.z, sum.z),
                                FMA(p.w, q.w, sum.w));
  }
}

KERNEL(THREADS)
Depthwise(OUTPUT_PARAMETERS, GLOBAL const Input* input, GLOBAL const Input4* weights) {
  // Neighbouring threads take what lies side by side. Those past the end repeat the first.
  const bool spare = BLOCK_X * THREADS + THREAD >= (u32)BATCH * OUT_H * SPANS * FOURS;
  const u32 item = spare ? 0 : BLOCK_X * THREADS + THREAD;
  const u32 four = INPUT_NCHW ? item / SPANS / OUT_H % FOURS : item % FOURS;
  const u32 span = INPUT_NCHW ? item : item / FOURS;
  const u32 out_x = span % SPANS * SPAN, out_y = span / SPANS % OUT_H;
  const u32 image = BATCH == 1 ? 0 : item / SPANS / OUT_H / FOURS;

  Input4 taps[HELD_ROWS * FILTER_W];
  LoadWeights(taps, weights + four, 0);
  AWAIT_EARLIER_STEPS();
  ADMIT_NEXT_STEP();
  if (spare) return;

  Spot spots[SPAN];
  Extras extras[SPAN];
  float4 sums[SPAN];
  UNROLL for (int i = 0; i < SPAN; ++i) {
    spots[i].row = ((INDEX)image * OUT_H + out_y) * OUT_W + out_x + i;
    spots[i].column = four * 4;
    spots[i].offset = D_ROW_OFFSET(spots[i].row) + four * 4 * D_COLUMN_STEP;
    spots[i].has_row = OUT_W % SPAN == 0 || out_x + i < OUT_W;
    spots[i].columns = WHOLE_FOURS ? 4 : OUT_C - four * 4;
    LoadExtras(extras + i, OUTPUTS, spots[i]);
    sums[i] = FLOAT4(0.0f, 0.0f, 0.0f, 0.0f);
  }

  NO_UNROLL for (u32 top = 0; top < FILTER_H; top += HELD_ROWS) {
    if (top > 0) LoadWeights(taps, weights + four, top);
    Input4 strips[HELD_ROWS * STRIP];
    UNROLL for (int i = 0; i < HELD_ROWS * STRIP; ++i) {
      // INDEX is unsigned, so what lies in the padding before the image wraps to beyond it.
      const INDEX y = (INDEX)out_y * STRIDE_H + (top + i / STRIP) * DILATION_H - PAD_H;
      const INDEX x = (INDEX)out_x * STRIDE_W + X_IN_STRIP(i % STRIP) - PAD_W;
      const bool stored = (!PADDED_H || y < IN_H) & (PADDED_W + OUT_W % SPAN == 0 || x < IN_W);
      strips[i] = LoadPixel(input, image * IMAGE_STEP + y * Y_STEP + x * X_STEP, four * 4, stored);
    }
    UNROLL for (int i = 0; i < HELD_ROWS; ++i) {
      AddRow(sums, strips + i * STRIP, taps + i * FILTER_W);
    }
  }
  UNROLL for (int i = 0; i < SPAN; ++i) StoreSpot(OUTPUTS, spots[i], extras + i, sums[i]);
}
