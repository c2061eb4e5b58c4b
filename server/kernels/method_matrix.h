// Multiplies a stage with the device's matrix instruction. A wave works on fragments of 16 x 16
// sums, 16 terms at a time, and the fragments of neighbouring waves alternate.

#define INSTRUCTION_MMA 1
#define INSTRUCTION_MFMA 2
#define INSTRUCTION_WMMA_GFX11 3
#define INSTRUCTION_WMMA_GFX12 4

// Each defines WAVE_M and WAVE_N, the lanes of a wave down and across a fragment, and the functions
// that are used below.
#if INSTRUCTION == INSTRUCTION_MMA
#include "fragment_nvidia.h"
#else
#include "fragment_amd.h"
#endif

#define WAVE (WAVE_M * WAVE_N)
#define WAVES_M (LANES_M / WAVE_M)
#define WAVES_N (LANES_N / WAVE_N)
#define FRAGMENTS_M (TILE_M / 16 / WAVES_M)
#define FRAGMENTS_N (TILE_N / 16 / WAVES_N)
#define FRAGMENT_ITEMS (64 / WAVE)

FUNCTION u32 WaveRow(u32 lane) { return lane / WAVE % WAVES_M * 16; }
FUNCTION u32 WaveColumn(u32 lane) { return lane / WAVE / WAVES_M * 16; }

FUNCTION u32 RowOfItem(u32 item, u32 lane) {
  return item / FRAGMENT_ITEMS / FRAGMENTS_N * WAVES_M * 16 + WaveRow(lane) +
         RowInFragment(item % FRAGMENT_ITEMS, lane % WAVE);
}

FUNCTION u32 ColumnOfItem(u32 item, u32 lane) {
  return item / FRAGMENT_ITEMS % FRAGMENTS_N * WAVES_N * 16 + WaveColumn(lane) +
         ColumnInFragment(item % FRAGMENT_ITEMS, lane % WAVE);
}

FUNCTION void EndProduct(float4* sums) {
  UNROLL for (int i = 0; i < ITEMS; i += FRAGMENT_ITEMS) EndFragment(sums + i);
}

#if METHOD == METHOD_WARPGROUP
#include "method_warpgroup.h"
#else

FUNCTION Places PlacesOfThread() {
  return PlacesInFragments(WaveRow(LANE), WaveColumn(LANE), SLICE * THREAD_K, THREAD % WAVE);
}

FUNCTION void MultiplyStage(float4* sums, LOCAL char* stage, Places places) {
  UNROLL_BY(UNROLLED_K / 16) for (int k = 0; k < THREAD_K; k += 16) {
    Fragment left[FRAGMENTS_M];
    UNROLL for (int i = 0; i < FRAGMENTS_M; ++i) {
      left[i] = ReadA(stage, places.a, i * WAVES_M * 16, k);
    }
    UNROLL for (int j = 0; j < FRAGMENTS_N; ++j) {
      const Fragment right = ReadB(stage + A_BYTES, places.b, j * WAVES_N * 16, k);
      UNROLL for (int i = 0; i < FRAGMENTS_M; ++i) {
        MultiplyFragments(sums + (i * FRAGMENTS_N + j) * FRAGMENT_ITEMS, left[i], right);
      }
    }
  }
}

#endif
