// HIP's functions that load and launch kernels.

#include <algorithm>
#include <cstring>

#include "common/base/error.h"
#include "tests/hip_double/devices.h"
#include "tests/hip_double/memory.h"
#include "tests/hip_double/queue.h"

using hip_double::Attribute;
using hip_double::Dispatch;
using hip_double::HostKernel;
using hip_double::Queue;

struct ihipModule_t : hip_double::HostObject {
  using HostObject::HostObject;
};

namespace {

const HostKernel& Kernel(hipFunction_t function) {
  return *reinterpret_cast<const HostKernel*>(function);
}

unsigned MaxThreads(const HostKernel& kernel) {
  const unsigned device = *Attribute(hipDeviceAttributeMaxThreadsPerBlock);
  const unsigned own = hip_double::Setting("MAX_THREADS_OF_" + kernel.symbol, kernel.max_threads);
  return std::min({device, own, kernel.max_threads});
}

hipError_t Refusal(const Dispatch& dispatch) {
  const auto [grid, block] = std::pair(dispatch.grid, dispatch.block);
  const struct {
    uint64_t grid, block;
    hipDeviceAttribute_t limit;
  } axes[] = {{grid.x, block.x, hipDeviceAttributeMaxBlockDimX},
              {grid.y, block.y, hipDeviceAttributeMaxBlockDimY},
              {grid.z, block.z, hipDeviceAttributeMaxBlockDimZ}};
  const auto limit = [](hipDeviceAttribute_t attribute) -> uint64_t {
    return *Attribute(attribute);
  };
  for (const auto& axis : axes) {
    if (axis.grid == 0 || axis.block == 0) return hipErrorInvalidValue;
    if (axis.block > limit(axis.limit) || axis.grid * axis.block > UINT32_MAX) {
      return hipErrorInvalidConfiguration;
    }
  }
  const unsigned threads = block.x * block.y * block.z;
  if (threads > limit(hipDeviceAttributeMaxThreadsPerBlock)) return hipErrorInvalidConfiguration;
  if (threads > MaxThreads(*dispatch.kernel)) return hipErrorLaunchFailure;
  if (dispatch.shared_bytes > limit(hipDeviceAttributeMaxSharedMemoryPerBlock)) {
    return hipErrorInvalidValue;
  }
  return hipSuccess;
}

}  // namespace

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  if (Queue::Get().error() != hipSuccess) return Queue::Get().error();
  try {
    auto loaded = std::make_unique<ihipModule_t>(hip_double::CopyElf(image));
    if (hip_double::Chip(loaded->arch()) != hip_double::Chip(hip_double::Arch())) {
      return hipErrorNoBinaryForGpu;
    }
    *module = loaded.release();
    return hipSuccess;
  } catch (const tuner::Error&) {
    return hipErrorInvalidImage;
  }
}

hipError_t hipModuleUnload(hipModule_t module) {
  const hipError_t error = Queue::Get().Drain();
  delete module;
  return error;
}

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* symbol) {
  const auto kernel = std::ranges::find(module->kernels(), symbol, &HostKernel::symbol);
  if (kernel == module->kernels().end()) return hipErrorNotFound;
  *function = reinterpret_cast<hipFunction_t>(const_cast<HostKernel*>(&*kernel));
  return hipSuccess;
}

hipError_t hipModuleGetGlobal(hipDeviceptr_t* address, size_t* bytes, hipModule_t module,
                              const char* symbol) {
  const auto variable = module->variables().find(symbol);
  if (variable == module->variables().end()) return hipErrorNotFound;
  hip_double::CountAsDeviceMemory(variable->second);
  *address = variable->second.data();
  *bytes = variable->second.size();
  return hipSuccess;
}

hipError_t hipFuncGetAttribute(int* value, hipFunction_attribute attribute,
                               hipFunction_t function) {
  if (attribute != HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK) return hipErrorInvalidValue;
  *value = MaxThreads(Kernel(function));
  return hipSuccess;
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y,
                                 unsigned grid_z, unsigned block_x, unsigned block_y,
                                 unsigned block_z, unsigned shared_bytes, hipStream_t,
                                 void** arguments, void** extra) {
  if (extra != nullptr) return hipErrorNotSupported;
  const HostKernel& kernel = Kernel(function);
  Dispatch dispatch{&kernel, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes};
  if (const hipError_t refusal = Refusal(dispatch)) return refusal;
  // Like the real one, it trusts the caller to give enough.
  for (const unsigned bytes : kernel.argument_bytes) {
    auto& copy = dispatch.arguments.emplace_back(bytes / sizeof(max_align_t) + 1);
    std::memcpy(copy.data(), *arguments++, bytes);
  }
  return Queue::Get().Push([dispatch = std::move(dispatch)] { Queue::Get().Run(dispatch); });
}
