// The convolution as its definition reads. It shares only the types' conversions with the tuned
// kernels, so that a mistake there cannot confirm itself.

#include "elements.h"
#include "wide_sum.h"

// A thread has the sums of this many pixels. With one, a large batch would take a GPU long.
#define PATCH 4

// Where an element lies in a tensor of images, or of filters.
FUNCTION i64 Offset(int nchw, i64 image, i64 channels, i64 channel, i64 pixels, i64 pixel) {
  return image * channels * pixels + (nchw ? channel * pixels + pixel : pixel * channels + channel);
}

// A buffer is read or written only if its flag is set.
KERNEL(THREADS)
Reference(GLOBAL Output* output, GLOBAL const Input* input, GLOBAL const Input* weights,
          GLOBAL const Output* bias, GLOBAL const Output* residual, GLOBAL Output* normalized,
          GLOBAL const Output* scale, GLOBAL const Output* shift, int batch, int in_h, int in_w,
          int out_c, int out_h, int out_w, int filter_h, int filter_w, int pad_h, int pad_w,
          int stride_h, int stride_w, int dilation_h, int dilation_w, int in_c, int groups,
          int nchw, int has_bias, int has_residual, int activation, int has_normalized) {
  const i64 in_pixels = (i64)in_h * in_w, out_pixels = (i64)out_h * out_w;
  const i64 patches = CEIL_DIV(out_pixels, PATCH), taps = (i64)filter_h * filter_w;
  const int group_c = in_c / groups;
  for (i64 i = (i64)BLOCK_X * THREADS + THREAD; i < batch * patches * out_c;
       i += (i64)BLOCKS_X * THREADS) {
    const int filter = i % out_c;
    const i64 first = i / out_c % patches * PATCH, image = i / out_c / patches;
    const int first_channel = filter / (out_c / groups) * group_c;
    WideSum sums[PATCH];
    i64 tops[PATCH], lefts[PATCH];
    UNROLL for (int p = 0; p < PATCH; ++p) {
      sums[p] = NoSum();
      tops[p] = (first + p) / out_w * stride_h - pad_h;
      lefts[p] = (first + p) % out_w * stride_w - pad_w;
    }
    for (int tap = 0; tap < taps; ++tap) {
      // -1 in the padding.
      i64 pixels[PATCH];
      UNROLL for (int p = 0; p < PATCH; ++p) {
        const i64 y = tops[p] + tap / filter_w * dilation_h;
        const i64 x = lefts[p] + tap % filter_w * dilation_w;
        pixels[p] = y < 0 || y >= in_h || x < 0 || x >= in_w ? -1 : y * in_w + x;
      }
      for (int c = 0; c < group_c; ++c) {
        const Wide weight = FROM_INPUT(weights[Offset(nchw, filter, group_c, c, taps, tap)]);
        UNROLL for (int p = 0; p < PATCH; ++p) {
          if (pixels[p] < 0) continue;
          const i64 place = Offset(nchw, image, in_c, first_channel + c, in_pixels, pixels[p]);
          sums[p] = AddProduct(sums[p], FROM_INPUT(input[place]), weight);
        }
      }
    }
    Wide results[PATCH];
    UNROLL for (int p = 0; p < PATCH; ++p) results[p] = sums[p].sum;
    NO_UNROLL for (int p = 0; p < PATCH && first + p < out_pixels; ++p) {
      const i64 place = Offset(nchw, image, out_c, filter, out_pixels, first + p);
      Wide x = results[p];
      if (has_bias) x += FROM_OUTPUT(bias[filter]);
      if (has_residual) x += FROM_OUTPUT(residual[place]);
      x = Activate(x, activation);
      output[place] = TO_OUTPUT((float)x);
      if (!has_normalized) continue;
      x = x * FROM_OUTPUT(scale[filter]) + FROM_OUTPUT(shift[filter]);
      normalized[place] = TO_OUTPUT((float)(x < 0 ? 0 : x));
    }
  }
}
