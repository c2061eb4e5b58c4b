using Stream = cudaStream_t;

namespace detail {

inline bool Allocate(void** memory, size_t bytes) {
  return cudaMalloc(memory, bytes) == cudaSuccess;
}
inline void Free(void* memory) { (void)cudaFree(memory); }
inline bool Wait(Stream stream) { return cudaStreamSynchronize(stream) == cudaSuccess; }
inline bool Fill(void* memory, int byte, size_t bytes, Stream stream) {
  return cudaMemsetAsync(memory, byte, bytes, stream) == cudaSuccess;
}

template <typename Kernel>
bool AllowShared(Kernel kernel, unsigned bytes) {
  return cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                              static_cast<int>(bytes)) == cudaSuccess;
}

// A kernel that overlaps may start while the one before it ends, and waits for it by itself.
template <typename Kernel>
bool Queue(Kernel kernel, dim3 grid, dim3 block, unsigned shared_bytes, bool overlaps,
           Stream stream, void** arguments) {
  cudaLaunchAttribute early = {};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config = {grid, block, shared_bytes, stream, &early, overlaps ? 1U : 0U};
  return cudaLaunchKernelExC(&config, reinterpret_cast<const void*>(kernel), arguments) ==
         cudaSuccess;
}

}  // namespace detail
