#include "common/device/gpu_module.h"

#include <algorithm>
#include <limits>

#include "common/device/gpu_memory.h"

namespace tuner {
namespace {

using Kind = DeviceError::Kind;

// CUDA sets this much aside for every thread when it makes a context, and more at a launch.
constexpr uint32_t kReservedScratchBytes = 1024;

// Both runtimes may put off the work of loading until a kernel is asked for.
void CheckLoad(const GpuStream& stream, const char* symbol, int status) {
  stream.CheckHarmless(symbol, status, Kind::kOutOfMemory, {gpu::kOutOfMemory});
  stream.CheckHarmless(symbol, status, Kind::kRefused, {gpu::kLaunchOutOfResources});
  stream.CheckHarmless(
      symbol, status, Kind::kBadCode,
      {gpu::kInvalidValue, gpu::kInvalidImage, gpu::kNoBinaryForGpu, gpu::kInvalidKernelFile,
       gpu::kInvalidSource, gpu::kSymbolNotFound, gpu::kObjectInitFailed, gpu::kNotFound});
  stream.api().Check(symbol, status);
}

GpuHandle LoadModule(const GpuStream& stream, const std::string& code) {
  const GpuApi& api = stream.api();
  void* module = nullptr;
  CheckLoad(stream, api.module_load.symbol, api.module_load(&module, code.c_str()));
  return {module, api.module_unload.address};
}

unsigned Narrow(uint64_t size) {
  if (size > std::numeric_limits<unsigned>::max()) {
    throw DeviceError(Kind::kRefused, fmt::format("a launch cannot have a size of {}", size));
  }
  return size;
}

}  // namespace

GpuKernel::GpuKernel(const GpuStream& stream, void* module, v1::CompiledKernel compiled)
    : stream_(stream), info_(std::move(compiled)) {
  const GpuApi& api = stream.api();
  CheckLoad(stream, api.module_function.symbol,
            api.module_function(&function_, module, info_.symbol().c_str()));
  const uint32_t threads = Attribute(gpu::kFunctionMaxThreads);
  if (threads != 0 && (info_.max_threads() == 0 || threads < info_.max_threads())) {
    info_.set_max_threads(threads);
  }
  // An AMD code object says the rest itself.
  if (api.is_hip()) return;
  info_.set_shared_bytes(Attribute(gpu::kFunctionSharedBytes));
  info_.set_scratch_bytes(Attribute(gpu::kFunctionScratchBytes));
  allowed_shared_bytes_ = Attribute(gpu::kFunctionMaxDynamicSharedBytes);
  if (api.cuda_parameter_info) ReadSignature();
}

uint32_t GpuKernel::Attribute(gpu::FunctionAttribute attribute) const {
  int value = 0;
  stream_.api().Call(stream_.api().function_attribute, &value, attribute, function_);
  return value;
}

void GpuKernel::ReadSignature() {
  v1::CompiledKernel::Signature signature;
  for (size_t index = 0;; ++index) {
    size_t offset = 0;
    size_t bytes = 0;
    const int status = stream_.api().cuda_parameter_info(function_, index, &offset, &bytes);
    // Asking past the end is the only way to learn the count.
    if (status == gpu::kInvalidValue) break;
    if (status != gpu::kSuccess) return;
    signature.add_argument_bytes(bytes);
  }
  *info_.mutable_signature() = std::move(signature);
}

void GpuKernel::AllowSharedBytes(uint32_t bytes) {
  const auto& set = stream_.api().cuda_set_function_attribute;
  if (!set || bytes <= allowed_shared_bytes_) return;
  const int status = set(function_, gpu::kFunctionMaxDynamicSharedBytes, static_cast<int>(bytes));
  stream_.CheckHarmless(set.symbol, status, Kind::kRefused, {gpu::kInvalidValue});
  stream_.api().Check(set.symbol, status);
  allowed_shared_bytes_ = bytes;
}

void GpuKernel::Launch(const LaunchShape& shape, bool overlap, std::vector<void*>& arguments) {
  // The runtime would read past the end of a short list.
  if (info_.has_signature() &&
      static_cast<size_t>(info_.signature().argument_bytes_size()) != arguments.size()) {
    throw DeviceError(
        Kind::kBadCode,
        fmt::format("kernel {} takes {} arguments, and the launch gives {}", info_.name(),
                    info_.signature().argument_bytes_size(), arguments.size()));
  }
  AllowSharedBytes(shape.shared_bytes);
  const GpuApi& api = stream_.api();
  const gpu::CudaOverlap attribute;
  const gpu::CudaLaunch launch{
      .grid = {Narrow(shape.grid.x()), Narrow(shape.grid.y()), Narrow(shape.grid.z())},
      .block = {Narrow(shape.block.x()), Narrow(shape.block.y()), Narrow(shape.block.z())},
      .shared_bytes = shape.shared_bytes,
      .stream = stream_.handle(),
      .attributes = &attribute,
      .attribute_count = 1};
  const int status =
      overlap ? api.cuda_launch_with(&launch, function_, arguments.data(), nullptr)
              : api.launch(function_, launch.grid[0], launch.grid[1], launch.grid[2],
                           launch.block[0], launch.block[1], launch.block[2], launch.shared_bytes,
                           launch.stream, arguments.data(), nullptr);
  if (status == gpu::kSuccess) return;
  const char* symbol = overlap ? api.cuda_launch_with.symbol : api.launch.symbol;
  stream_.CheckHarmless(symbol, status, Kind::kRefused,
                        {gpu::kInvalidValue, gpu::kInvalidConfiguration, gpu::kLaunchOutOfResources,
                         gpu::kInvalidClusterSize});
  // This is how HIP refuses a block beyond the kernel's launch bounds.
  if (api.is_hip()) stream_.CheckHarmless(symbol, status, Kind::kRefused, {gpu::kLaunchFailure});
  const bool own_demand = info_.scratch_bytes() > kReservedScratchBytes;
  stream_.CheckHarmless(symbol, status, own_demand ? Kind::kRefused : Kind::kOutOfMemory,
                        {gpu::kOutOfMemory});
  api.Check(symbol, status);
}

GpuModule::GpuModule(const GpuStream& stream, const v1::Binary& binary)
    : stream_(stream), code_(binary.code()), module_(LoadModule(stream, code_)) {
  for (const v1::CompiledKernel& kernel : binary.kernels()) {
    kernels_.emplace_back(stream, module_.get(), kernel);
  }
}

std::unique_ptr<Memory> GpuModule::Variable(const std::string& symbol) {
  const GpuApi& api = stream_.api();
  uint64_t address = 0;
  size_t bytes = 0;
  const int status = api.module_variable(&address, &bytes, module_.get(), symbol.c_str());
  if (status == gpu::kNotFound) {
    throw DeviceError(Kind::kBadCode, "there is no __constant__ or __device__ variable " + symbol);
  }
  CheckLoad(stream_, api.module_variable.symbol, status);
  return std::make_unique<GpuMemory>(nullptr, address, bytes);
}

// Unloading does not promise to wait for the module's kernels. A fault is sticky, so none is lost.
GpuModule::~GpuModule() { stream_.api().stream_synchronize(stream_.handle()); }

}  // namespace tuner
