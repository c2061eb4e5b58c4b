// What the convolution's kernels share: where the input's and the output's elements lie. IN_C
// counts the channels of all groups, and PAD_H and PAD_W are at the top and on the left.

#if INPUT_NCHW
#define X_STEP 1
#define CHANNEL_STEP ((INDEX)IN_H * IN_W)
#else
#define X_STEP IN_C
#define CHANNEL_STEP 1
#endif
#define Y_STEP ((INDEX)IN_W * X_STEP)
#define IMAGE_STEP ((INDEX)IN_H * IN_W * IN_C)

// Whether any window reaches into the padding.
#if PAD_H > 0 || (OUT_H - 1) * STRIDE_H + (FILTER_H - 1) * DILATION_H >= IN_H
#define PADDED_H 1
#else
#define PADDED_H 0
#endif
#if PAD_W > 0 || (OUT_W - 1) * STRIDE_W + (FILTER_W - 1) * DILATION_W >= IN_W
#define PADDED_W 1
#else
#define PADDED_W 0
#endif

// A row of D is a pixel, and a column is a channel.
#if OUTPUT_NCHW
#define D_COLUMN_STEP ((INDEX)OUT_H * OUT_W)
#define D_ROW_OFFSET(row) \
  (BATCH == 1 ? (row) : (row) / D_COLUMN_STEP * D_COLUMN_STEP * OUT_C + (row) % D_COLUMN_STEP)
#else
#define D_COLUMN_STEP 1
#define D_ROW_OFFSET(row) ((row)*OUT_C)
#endif
#define D_WIDE (WHOLE_FOURS && !OUTPUT_NCHW)
