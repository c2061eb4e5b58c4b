// Multiplies a stage by fused multiply-adds, four terms at a time. Every device can run it.

#if LANES_M > 1 && LANES_N > 1
// Four neighbours form a square, so that pairs of them read the same address of shared memory for
// either operand. Half a wave of 32 then needs at most 128 bytes a read.
FUNCTION u32 LaneRow(u32 lane) { return lane / (2 * LANES_N) * 2 + lane / 2 % 2; }
FUNCTION u32 LaneColumn(u32 lane) { return lane % (2 * LANES_N) / 4 * 2 + lane % 2; }
#else
FUNCTION u32 LaneRow(u32 lane) { return lane / LANES_N; }
FUNCTION u32 LaneColumn(u32 lane) { return lane % LANES_N; }
#endif

// A thread's rows come in runs of as many as one read takes.
#define RUN (A_K_MAJOR ? 1 : 4)

FUNCTION u32 RowOfItem(u32 item, u32 lane) {
  const u32 i = item / THREAD_N4;
  return (i / RUN * LANES_M + LaneRow(lane)) * RUN + i % RUN;
}

FUNCTION u32 ColumnOfItem(u32 item, u32 lane) {
  return (item % THREAD_N4 * LANES_N + LaneColumn(lane)) * 4;
}

FUNCTION Places PlacesOfThread() {
  Places places;
  places.a = A_PlaceOf(LaneRow(LANE) * RUN, SLICE * THREAD_K);
  places.b = B_PlaceOf(LaneColumn(LANE) * 4, SLICE * THREAD_K);
  return places;
}

FUNCTION float4 Fma4(float a, float4 b, float4 c) {
  return FLOAT4(FMA(a, b.x, c.x), FMA(a, b.y, c.y), FMA(a, b.z, c.z), FMA(a, b.w, c.w));
}

// It costs nothing: registers only change their names.
FUNCTION void Transpose(float4* square) {
  const float4 a = square[0], b = square[1], c = square[2], d = square[3];
  square[0] = FLOAT4(a.x, b.x, c.x, d.x);
  square[1] = FLOAT4(a.y, b.y, c.y, d.y);
  square[2] = FLOAT4(a.z, b.z, c.z, d.z);
  square[3] = FLOAT4(a.w, b.w, c.w, d.w);
}

#define READ_A(rows, terms) FROM_INPUT4(*(LOCAL const Input4*)A_At(stage, places.a, rows, terms))
#define READ_B(rows, terms) \
  FROM_INPUT4(*(LOCAL const Input4*)B_At(stage + A_BYTES, places.b, rows, terms))
#if B_K_MAJOR
#define LINE_OF_B(line) READ_B(j * 4 * LANES_N + line, k)
#else
#define LINE_OF_B(line) READ_B(j * 4 * LANES_N, k + line)
#endif

// Time NVRTC after any change here: a deeper nest of the same loops can take it ten times as long.
FUNCTION void MultiplyStage(float4* sums, LOCAL char* stage, Places places) {
  UNROLL_BY(UNROLLED_K / 4) for (int k = 0; k < THREAD_K; k += 4) {
    // Four terms of each row.
    float4 left[THREAD_M];
    UNROLL for (int i = 0; i < THREAD_M; ++i) left[i] =
        READ_A(i / RUN * RUN * LANES_M, k + i % RUN);
#if !A_K_MAJOR
    UNROLL for (int i = 0; i < THREAD_M; i += 4) Transpose(left + i);
#endif
    UNROLL for (int j = 0; j < THREAD_N4; ++j) {
      // Four columns of each term.
      float4 b[4] = {LINE_OF_B(0), LINE_OF_B(1), LINE_OF_B(2), LINE_OF_B(3)};
#if B_K_MAJOR
      Transpose(b);
#endif
      UNROLL for (int i = 0; i < THREAD_M; ++i) {
        const float4 row = left[i];
        float4* sum = &sums[i * THREAD_N4 + j];
        *sum = Fma4(row.w, b[3], Fma4(row.z, b[2], Fma4(row.y, b[1], Fma4(row.x, b[0], *sum))));
      }
    }
  }
}

FUNCTION void EndProduct(float4* sums) {}
