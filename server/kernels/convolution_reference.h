// The convolution as its definition reads. It shares no code with the tuned kernel, so that a
// mistake there cannot confirm itself.

#include "wide_sum.h"

KERNEL(THREADS)
Reference(GLOBAL float* output, GLOBAL const float* input, GLOBAL const float* weights, int batch,
          int in_c, int in_h, int in_w, int out_c, int out_h, int out_w, int filter_h, int filter_w,
          int pad_h, int pad_w, int stride_h, int stride_w, int dilation_h, int dilation_w) {
  const i64 count = (i64)batch * out_h * out_w * out_c;
  for (i64 i = (i64)BLOCK_X * THREADS + THREAD; i < count; i += (i64)BLOCKS_X * THREADS) {
    const i64 filter = i % out_c;
    const i64 left = i / out_c % out_w * stride_w - pad_w;
    const i64 top = i / out_c / out_w % out_h * stride_h - pad_h;
    const i64 image = i / out_c / out_w / out_h;
    WideSum total = NoSum();
    for (i64 y = 0; y < filter_h; ++y) {
      for (i64 x = 0; x < filter_w; ++x) {
        const i64 row = top + y * dilation_h;
        const i64 column = left + x * dilation_w;
        if (row < 0 || row >= in_h || column < 0 || column >= in_w) continue;
        GLOBAL const float* pixel = input + ((image * in_h + row) * in_w + column) * in_c;
        GLOBAL const float* tap = weights + ((filter * filter_h + y) * filter_w + x) * in_c;
        for (int c = 0; c < in_c; ++c) total = AddProduct(total, pixel[c], tap[c]);
      }
    }
    output[i] = (float)total.sum;
  }
}
