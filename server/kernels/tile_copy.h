// Copies from global to shared memory that overlap with arithmetic. A thread starts its copies,
// commits them as a group, computes, and finishes them. They may be read after COPY_WAIT and a
// barrier. A copy that is not `valid` reads nothing and writes zeros.
//
// With ASYNC_COPY the hardware writes shared memory itself, and many groups can be in flight.
// Otherwise the data waits in the register `held`, so there is one group at a time.

#ifdef TUNER_CUDA
FUNCTION u32 SharedAddress(const void* pointer) { return (u32)__cvta_generic_to_shared(pointer); }
#endif

#if ASYNC_COPY

// A `level` of "cg" bypasses the first-level cache, and "ca" does not.
#define COPY_START(held, zero, to, from, valid, level)                                          \
  asm volatile("cp.async." level ".shared.global [%0], [%1], %2, %3;" ::"r"(SharedAddress(to)), \
               "l"(from), "n"((int)sizeof(held)), "r"((valid) ? (int)sizeof(held) : 0))
#define COPY_COMMIT() asm volatile("cp.async.commit_group;")
// Leaves at most the `pending` newest groups in flight.
#define COPY_WAIT(pending) asm volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory")

#else

#define COPY_START(held, zero, to, from, valid, level) \
  held = zero;                                         \
  if (valid) held = *(from)
#define COPY_COMMIT()
#define COPY_WAIT(pending)

#endif
