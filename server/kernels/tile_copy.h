// Copies from global to shared memory that overlap with arithmetic. A thread starts its copies,
// commits them as a group, computes, and finishes them. They may be read after COPY_WAIT and a
// barrier. A gather that is not `valid` reads nothing and writes zeros.
//
// With ASYNC_COPY the hardware writes shared memory itself, and many groups can be in flight.
// Otherwise the data waits in the register `held`, so there is one group at a time.

#if A_WIDTH == 4
typedef float4 Piece;
#define ZERO_PIECE FLOAT4(0.0f, 0.0f, 0.0f, 0.0f)
#else
typedef float Piece;
#define ZERO_PIECE 0.0f
#endif

#if ASYNC_COPY

FUNCTION u32 SharedAddress(const void* pointer) { return (u32)__cvta_generic_to_shared(pointer); }

// This bypasses the first-level cache, which is slow unless `to` and `from` are aligned alike.
FUNCTION void StartCopy(float4* held, float4* to, const float4* from) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(SharedAddress(to)), "l"(from));
}

FUNCTION void StartGather(Piece* held, Piece* to, const Piece* from, bool valid) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(SharedAddress(to)), "l"(from),
               "n"(A_WIDTH * 4), "r"(valid ? A_WIDTH * 4 : 0));
}

#define COPY_COMMIT() asm volatile("cp.async.commit_group;")
#define COPY_FINISH(held, to) ((void)0)
// Leaves at most the `pending` newest groups in flight.
#define COPY_WAIT(pending) asm volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory")

#else

FUNCTION void StartCopy(float4* held, LOCAL float4* to, GLOBAL const float4* from) {
  *held = *from;
}

FUNCTION void StartGather(Piece* held, LOCAL Piece* to, GLOBAL const Piece* from, bool valid) {
  *held = ZERO_PIECE;
  if (valid) *held = *from;
}

#define COPY_COMMIT()
#define COPY_FINISH(held, to) (*(to) = (held))
#define COPY_WAIT(pending)

#endif
