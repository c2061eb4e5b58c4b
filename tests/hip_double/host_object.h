#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "common/base/files.h"
#include "tests/hip_double/kernel/abi.h"

namespace hip_double {

// The name of an array in each kernel's body, whose size is the kernel's most threads.
inline constexpr std::string_view kBoundsName = "hip_double_bounds";
// The sections that hold the kernels' entries, and static shared memory.
inline constexpr std::string_view kEntrySection = "hip_double_entries";
inline constexpr std::string_view kSharedSection = "hip_double_shared";

struct HostKernel {
  size_t SharedBytes() const;

  std::string symbol;
  Entry entry;
  std::vector<unsigned> argument_bytes;
  unsigned max_threads;
  // Its own arrays, and all those of the object's other functions that are not kernels.
  std::vector<std::span<char>> shared;
  std::span<char> dynamic_shared;
  Context* context;
  int wave_size;
};

// The double's code object, which is a shared library for the host, loaded into this process.
class HostObject {
 public:
  // Throws an Error if `code` is something else.
  explicit HostObject(std::string code);

  const std::string& arch() const { return arch_; }
  const std::vector<HostKernel>& kernels() const { return kernels_; }
  // By symbol.
  const std::map<std::string, std::span<char>>& variables() const { return variables_; }

 private:
  // Open for as long as the library, because the loader knows it by this descriptor's number.
  tuner::Descriptor file_;
  std::unique_ptr<void, int (*)(void*)> library_;
  std::string arch_;
  std::vector<HostKernel> kernels_;
  std::map<std::string, std::span<char>> variables_;
};

// The ELF file at `image`, whose section table comes last. Empty if it is not one.
std::string CopyElf(const void* image);

// Adds the note in which a real code object describes its kernels.
void AddMetadata(std::string& code, const std::vector<HostKernel>& kernels);

}  // namespace hip_double
