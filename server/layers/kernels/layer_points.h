// Every layer but attention. A pack is WIDTH neighbouring points. Without rows, a thread takes
// ITEMS packs of the PLACES that there are. With them, LANES threads share a place, and each takes
// ITEMS of the ROW_PACKS along its row. ACROSS says that a pack is one point of each of WIDTH rows.
//
// A thread past the end repeats the last pack and discards the result, so no load is behind a
// branch and every thread reaches every barrier.

#if ACROSS
#define LANE_STRIDE (THREADS / LANES)
#define TOTALS WIDTH
#else
#define LANE_STRIDE 1
#define TOTALS 1
#endif

#include "layer_lanes.h"
#include "layer_words.h"

#if HAS_ROWS
#define PLACE (BLOCK_X * (THREADS / LANES) + (ACROSS ? THREAD % LANE_STRIDE : THREAD / LANES))
#define ALONG (item * LANES + THREAD / LANE_STRIDE % LANES)
#define PLACES_FIT (PLACES % (THREADS / LANES) == 0)
#else
#define PLACE ((BLOCK_X * ITEMS + item) * THREADS + THREAD)
#define ALONG 0
#define PLACES_FIT (PLACES % (THREADS * ITEMS) == 0)
#endif
#define ROWS_FIT (ROW_PACKS % LANES == 0)

#define AT_ITEM                                                      \
  const u32 place = PLACES_FIT ? PLACE : AtMost(PLACE, PLACES - 1);  \
  const u32 along = ROWS_FIT ? ALONG : AtMost(ALONG, ROW_PACKS - 1); \
  const bool valid = place == PLACE && along == ALONG;               \
  const bool leads = valid && along == 0;                            \
  COORDINATES

// Loaded words are held in registers only if their index is a constant.
#if HOLDS
#define EACH_ITEM UNROLL for (u32 item = 0; item < ITEMS; ++item)
#else
#define EACH_ITEM UNROLL_BY(2) for (u32 item = 0; item < ITEMS; ++item)
#endif
#define FIRST_ITEM UNROLL for (u32 item = 0; item < 1; ++item)

#if TAPS <= 16
#define EACH_TAP UNROLL for (int tap = 0; tap < TAPS; ++tap)
#else
#define EACH_TAP UNROLL_BY(4) for (int tap = 0; tap < TAPS; ++tap)
#endif

typedef Real Total_Real;
typedef Integer Total_Integer;

#define START_ROW(operation, Kind, totals) \
  Kind totals[TOTALS];                     \
  UNROLL for (int t = 0; t < TOTALS; ++t) totals[t] = operation##_START_##Kind;
#define TOTAL(totals) totals[e % TOTALS]
#define END_ROW(operation, Kind, totals) COMBINE(operation##_##Kind, totals, TOTALS, meeting_##Kind)

KERNEL(THREADS) Points(PARAMETERS) {
  enum { width = WIDTH };
  SHARED Real meeting_Real[MEETING(TOTALS)];
  SHARED Integer meeting_Integer[MEETING(TOTALS)];
  ADMIT_NEXT_STEP();
  READ_WEIGHTS
  AWAIT_EARLIER_STEPS();
  READ_INPUTS
  TOTAL_ROWS
  WRITE_OUTPUTS
}
