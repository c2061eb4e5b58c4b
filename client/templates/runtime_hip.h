using Stream = hipStream_t;

namespace detail {

inline bool Allocate(void** memory, size_t bytes) { return hipMalloc(memory, bytes) == hipSuccess; }
inline void Free(void* memory) { (void)hipFree(memory); }
inline bool Wait(Stream stream) { return hipStreamSynchronize(stream) == hipSuccess; }
inline bool Fill(void* memory, int byte, size_t bytes, Stream stream) {
  return hipMemsetAsync(memory, byte, bytes, stream) == hipSuccess;
}

template <typename Kernel>
bool AllowShared(Kernel, unsigned) {
  return true;
}

template <typename Kernel>
bool Queue(Kernel kernel, dim3 grid, dim3 block, unsigned shared_bytes, bool, Stream stream,
           void** arguments) {
  return hipLaunchKernel(reinterpret_cast<const void*>(kernel), grid, block, arguments,
                         shared_bytes, stream) == hipSuccess;
}

}  // namespace detail
