// What the tests of the built-in operators share.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "common/device/compiler.h"
#include "common/device/device.h"
#include "server/tasks/task.h"

namespace tuner {

template <typename T = int64_t>
T Pick(Rng& rng, const std::vector<T>& values) {
  return values[RandomIndex(rng, values.size())];
}

v1::Program Build(const Task& task, const Config& config);

// A macro of the tuned module.
std::string& Macro(v1::Program& program, const std::string& name);

// Every launch, and the shared memory of the tuned kernel.
void ExpectFits(const v1::DeviceProfile& device, v1::Program program);

// The contents of a problem's inputs, by name.
using Inputs = std::map<std::string, std::string>;

// Runs programs on one device.
class OperatorTest : public ::testing::Test {
 protected:
  ~OperatorTest() override;

  // HIP's is the double, as the chip `arch`. Skips the test if there is no NVIDIA GPU for CUDA.
  void Open(v1::Backend backend, const char* arch = "gfx90a");

  // A space holds splits only if there are units for them to fill.
  v1::DeviceProfile ProfileWith(uint32_t units) const;

  // Runs `program` twice among guard zones of NaN, and returns the problem's last buffer. Fails the
  // test unless both runs give the same bits, and inputs and guard zones are unchanged.
  std::string RunTwice(const Task& task, const v1::Program& program, const Inputs& inputs);

  // All outputs of the last RunTwice.
  Inputs outputs_;
  Rng rng_{1};
  std::unique_ptr<Device> device_;
  std::unique_ptr<Compiler> compiler_;
};

// The task's name and the macros of the program's last module.
std::string Trace(const Task& task, const v1::Program& program);

// Compiles a configuration, and says what keeps it from running, a line for each fault. A default
// may use no scratch. `code` receives the tuned module's object.
std::string Complaints(Compiler& compiler, const v1::DeviceProfile& device, const Task& task,
                       const Config& config, std::string* code = nullptr);

// Fails the test unless `complaints` returns nothing. It runs in a new process, since hipRTC's LLVM
// aborts in one that has loaded another.
void ExpectNoComplaints(const std::function<std::string()>& complaints);

}  // namespace tuner
