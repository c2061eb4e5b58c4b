#pragma once

#include <gmock/gmock.h>

#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/data/elements.h"
#include "common/device/compiler.h"
#include "common/device/device.h"

// Runtimes read their environment once, and two versions of ROCm cannot share a process. So these
// tests each need a process of their own, which ctest gives them.

namespace tuner {

using Variables = std::map<std::string, std::string>;

// Gives this process what a worker gives its children, and `extra`, until it is destroyed.
class ChildEnvironment {
 public:
  explicit ChildEnvironment(const Variables& extra = {});
  ~ChildEnvironment();

  void Set(const std::string& name, const std::string& value);
  const fs::path& scratch() const { return scratch_.path(); }

 private:
  TemporaryDirectory scratch_;
  std::map<std::string, std::optional<std::string>> before_;
};

// What selects the double of HIP, as this version of ROCm.
Variables HipDouble(int version);

// A module and its files on disk. The first file is the main one, and gives the language: .hip or
// .cu, .cl, or else portable.
class Sources {
 public:
  Sources(const std::vector<std::pair<std::string, std::string>>& files,
          const std::vector<std::string>& kernels, const Variables& macros = {});

  v1::Binary Compile(Compiler& compiler, const v1::DeviceProfile& target) const {
    return compiler.Compile(module, root.path(), target);
  }

  TemporaryDirectory root;
  v1::Module module;
};

template <typename T>
std::string Bytes(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

template <typename T>
std::vector<T> ReadAll(Device& device, const Memory& memory) {
  std::vector<T> values(memory.size() / sizeof(T));
  std::memcpy(values.data(), device.Read(memory, 0, memory.size()).data(), memory.size());
  return values;
}

// The exception that `action` throws. It fails the test if there is none.
template <typename Exception, typename Action>
Exception Thrown(const Action& action) {
  try {
    action();
  } catch (const Exception& exception) {
    return exception;
  }
  throw std::logic_error("nothing was thrown");
}

}  // namespace tuner
