// A kernel's measured binary, loaded on the current device.
class Loaded {
 public:
  Loaded() = default;
  Loaded(const Loaded&) = delete;
  Loaded& operator=(const Loaded&) = delete;
  ~Loaded() {
    if (module_ != nullptr) (void)cuModuleUnload(module_);
  }

  // Call it once. `folder` is where this header's binaries are, and `kernel` what Find returned.
  [[nodiscard]] CUresult Load(const std::string& folder, const Kernel* kernel) {
    if (kernel == nullptr || module_ != nullptr) return CUDA_ERROR_INVALID_VALUE;
    kernel_ = *kernel;
    std::ifstream file(folder + "/" + kernel->binary, std::ios::binary);
    if (!file) return CUDA_ERROR_FILE_NOT_FOUND;
    image_.assign(std::istreambuf_iterator<char>(file), {});
    CUresult error = cuModuleLoadData(&module_, image_.c_str());
    if (error == CUDA_SUCCESS) error = cuModuleGetFunction(&function_, module_, kernel->symbol);
    if (error == CUDA_SUCCESS) {
      error = cuFuncSetAttribute(function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                 static_cast<int>(kernel->shared_bytes));
    }
    return error;
  }

  // The arguments are the job's, in its order and of the kernel's own types.
  template <typename... Arguments>
  [[nodiscard]] CUresult Launch(CUstream stream, Arguments... arguments) const {
    void* addresses[] = {&arguments...};
    return cuLaunchKernel(function_, kernel_.grid[0], kernel_.grid[1], kernel_.grid[2],
                          kernel_.block[0], kernel_.block[1], kernel_.block[2],
                          kernel_.shared_bytes, stream, addresses, nullptr);
  }

  // For a kernel whose `__constant__` or `__device__` variables must be set first.
  CUmodule module() const { return module_; }

 private:
  Kernel kernel_ = {};
  // The runtime may read it for as long as the module lives.
  std::string image_;
  CUmodule module_ = nullptr;
  CUfunction function_ = nullptr;
};
