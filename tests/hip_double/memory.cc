// HIP's functions for memory.

#include "tests/hip_double/memory.h"

#include <sys/mman.h>

#include <cstring>
#include <map>

#include "tests/hip_double/devices.h"
#include "tests/hip_double/queue.h"

using hip_double::Queue;

namespace {

// Allocations lie far apart in a reserved range, so a wild index faults and never reaches the host.
constexpr size_t kRangeBytes = size_t{16} << 40;
constexpr size_t kMarginBytes = size_t{4} << 40;
constexpr size_t kGapBytes = size_t{5} << 29;
// As on a GPU, a small overrun stays inside this and does not fault.
constexpr size_t kGranuleBytes = 2 << 20;

// Their sizes, as asked for.
std::map<char*, size_t> allocations;
std::map<char*, size_t> variables;

size_t Mapped(size_t bytes) { return (bytes / kGranuleBytes + 1) * kGranuleBytes; }

char* Map(char* address, size_t bytes, int protection) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address ? MAP_FIXED : 0);
  void* mapped = mmap(address, bytes, protection, flags, -1, 0);
  return mapped == MAP_FAILED ? nullptr : static_cast<char*>(mapped);
}

// Null if there is none.
char* FindRoom(size_t bytes) {
  static char* const range = Map(nullptr, kRangeBytes, PROT_NONE);
  if (range == nullptr) return nullptr;
  char* room = range + kMarginBytes;
  for (const auto& [address, size] : allocations) {
    if (room + Mapped(bytes) + kGapBytes <= address) break;
    room = address + Mapped(size) + kGapBytes;
  }
  return room + Mapped(bytes) <= range + kRangeBytes - kMarginBytes ? room : nullptr;
}

bool OnDevice(void* pointer, size_t bytes) {
  char* start = static_cast<char*>(pointer);
  if (variables.contains(start) && bytes <= variables[start]) return true;
  auto next = allocations.upper_bound(start);
  if (next == allocations.begin()) return false;
  const auto& [address, size] = *--next;
  return start + bytes <= address + size;
}

hipError_t Copy(void* to, const void* from, size_t bytes) {
  return Queue::Get().Push([=] { Queue::Get().Copy(to, from, bytes); });
}

}  // namespace

void hip_double::CountAsDeviceMemory(std::span<char> variable) {
  variables[variable.data()] = variable.size();
}

hipError_t hipMalloc(void** pointer, size_t bytes) {
  const Queue& queue = Queue::Get();
  if (queue.error() != hipSuccess) return queue.error();
  size_t free = hip_double::MemoryBytes();
  for (const auto& [address, size] : allocations) free -= size;
  if (bytes > free || hip_double::Mark("full", queue.gpu)) return hipErrorOutOfMemory;
  char* room = FindRoom(bytes);
  if (room == nullptr || !Map(room, Mapped(bytes), PROT_READ | PROT_WRITE)) {
    return hipErrorOutOfMemory;
  }
  // New memory is not promised to be zero.
  *pointer = std::memset(room, 0xcd, bytes);
  allocations[room] = bytes;
  return hipSuccess;
}

hipError_t hipFree(void* pointer) {
  const hipError_t error = Queue::Get().Drain();
  const auto allocation = allocations.extract(static_cast<char*>(pointer));
  if (!allocation) return hipErrorInvalidValue;
  Map(allocation.key(), Mapped(allocation.mapped()), PROT_NONE);
  return error;
}

hipError_t hipMemcpyHtoDAsync(hipDeviceptr_t to, void* from, size_t bytes, hipStream_t) {
  return OnDevice(to, bytes) ? Copy(to, from, bytes) : hipErrorInvalidValue;
}

hipError_t hipMemcpyDtoHAsync(void* to, hipDeviceptr_t from, size_t bytes, hipStream_t) {
  return OnDevice(from, bytes) ? Copy(to, from, bytes) : hipErrorInvalidValue;
}

hipError_t hipMemcpyDtoDAsync(hipDeviceptr_t to, hipDeviceptr_t from, size_t bytes, hipStream_t) {
  return OnDevice(to, bytes) && OnDevice(from, bytes) ? Copy(to, from, bytes)
                                                      : hipErrorInvalidValue;
}
