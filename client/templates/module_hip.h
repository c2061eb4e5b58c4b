// A kernel's measured binary, loaded on the current device.
class Loaded {
 public:
  Loaded() = default;
  Loaded(const Loaded&) = delete;
  Loaded& operator=(const Loaded&) = delete;
  ~Loaded() {
    if (module_ != nullptr) (void)hipModuleUnload(module_);
  }

  // Call it once. `folder` is where this header's binaries are, and `kernel` what Find returned.
  [[nodiscard]] hipError_t Load(const std::string& folder, const Kernel* kernel) {
    if (kernel == nullptr || module_ != nullptr) return hipErrorInvalidValue;
    kernel_ = *kernel;
    std::ifstream file(folder + "/" + kernel->binary, std::ios::binary);
    if (!file) return hipErrorFileNotFound;
    image_.assign(std::istreambuf_iterator<char>(file), {});
    hipError_t error = hipModuleLoadData(&module_, image_.c_str());
    if (error == hipSuccess) error = hipModuleGetFunction(&function_, module_, kernel->symbol);
    return error;
  }

  // The arguments are the job's, in its order and of the kernel's own types.
  template <typename... Arguments>
  [[nodiscard]] hipError_t Launch(hipStream_t stream, Arguments... arguments) const {
    void* addresses[] = {&arguments...};
    return hipModuleLaunchKernel(function_, kernel_.grid[0], kernel_.grid[1], kernel_.grid[2],
                                 kernel_.block[0], kernel_.block[1], kernel_.block[2],
                                 kernel_.shared_bytes, stream, addresses, nullptr);
  }

  // For a kernel whose `__constant__` or `__device__` variables must be set first.
  hipModule_t module() const { return module_; }

 private:
  Kernel kernel_ = {};
  // The runtime may read it for as long as the module lives.
  std::string image_;
  hipModule_t module_ = nullptr;
  hipFunction_t function_ = nullptr;
};
