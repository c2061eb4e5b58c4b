// The operators' shapes, configurations and devices, as their tests name them.
#pragma once

#include <map>
#include <optional>
#include <ostream>
#include <string>

#include "server/operators/convolution.h"
#include "server/operators/gemm.h"
#include "tests/server/operators/host_check.h"

namespace tuner {

inline constexpr v1::DataType kF32 = v1::DATA_TYPE_F32;
inline constexpr v1::DataType kF16 = v1::DATA_TYPE_F16;
inline constexpr v1::DataType kBf16 = v1::DATA_TYPE_BF16;

// A linear layer, and then the fields of `more`.
v1::Gemm Layer(v1::DataType type, int64_t m, int64_t n, int64_t k, const std::string& more = "");

// The sizes under MIOpenDriver's flags.
struct ConvolutionFlags {
  int64_t n = 1, c = 1, h = 1, w = 1, k = 1, y = 1, x = 1, p = 0, q = 0, u = 1, v = 1, l = 1, j = 1;
  int64_t g = 1;
};
v1::Convolution Conv(v1::DataType type, const ConvolutionFlags& flags,
                     const std::string& more = "");

inline constexpr ConvolutionFlags kStem = {
    .c = 3, .h = 224, .w = 224, .k = 64, .y = 7, .x = 7, .p = 3, .q = 3, .u = 2, .v = 2};
inline constexpr ConvolutionFlags kDeep = {
    .c = 512, .h = 7, .w = 7, .k = 512, .y = 3, .x = 3, .p = 1, .q = 1};
inline constexpr ConvolutionFlags kHuge = {
    .n = 700, .c = 64, .h = 224, .w = 224, .k = 64, .y = 3, .x = 3, .p = 1, .q = 1};
inline constexpr ConvolutionFlags kDepthwise = {
    .c = 144, .h = 56, .w = 56, .k = 144, .y = 3, .x = 3, .p = 1, .q = 1, .g = 144};
inline constexpr const char* kFused =
    " bias: true residual: true activation: ACTIVATION_RELU6 normalized: true ";

inline Task TaskOf(const v1::Gemm& gemm, const v1::DeviceProfile& device) {
  return MakeGemmTask(gemm, device);
}
inline Task TaskOf(const v1::Convolution& convolution, const v1::DeviceProfile& device) {
  return MakeConvolutionTask(convolution, device);
}

// Values of parameters, by name. kSeveral stands for any value above 1.
using Settings = std::map<std::string, int>;
inline constexpr int kSeveral = -1;

v1::Configuration ConfigurationOf(const Settings& settings);

// A random configuration with these settings, if the space has any.
std::optional<Config> SampleWith(const Task& task, const Settings& settings, Rng& rng);

struct Target {
  v1::Backend backend;
  const char* chip;
};

inline void PrintTo(const Target& target, std::ostream* out) { *out << target.chip; }

// One of each back end, and one of each matrix instruction.
inline constexpr Target kBackends[] = {
    {v1::BACKEND_OPENCL, "opencl"}, {v1::BACKEND_HIP, "gfx906"}, {v1::BACKEND_CUDA, "cuda"}};
inline constexpr Target kMatrixChips[] = {{v1::BACKEND_HIP, "gfx942"},
                                          {v1::BACKEND_HIP, "gfx1100"},
                                          {v1::BACKEND_HIP, "gfx1201"},
                                          {v1::BACKEND_CUDA, "cuda"}};

// Holds programs against the host's result.
class OnTarget : public OperatorTest, public ::testing::WithParamInterface<Target> {
 protected:
  void SetUp() override { Open(GetParam().backend, GetParam().chip); }

  // PoCL takes over a second to build each program, and a GPU's host has time to spare.
  static int Cases(int on_pocl) {
    const v1::Backend backend = GetParam().backend;
    return on_pocl * (backend == v1::BACKEND_OPENCL ? 1 : backend == v1::BACKEND_HIP ? 2 : 3);
  }
  bool HasWarpgroups() const { return device_->info().profile().arch() == "sm_90"; }

  void Expect(const v1::Gemm& gemm, const Task& task, const v1::Program& program) {
    Expect(GemmCheck(gemm, task.problem, rng_), task, program);
  }
  void Expect(const v1::Convolution& convolution, const Task& task, const v1::Program& program) {
    Expect(ConvolutionCheck(convolution, task.problem, rng_), task, program);
  }

  // Returns false if the space has no configuration with these settings.
  bool ExpectWith(const auto& work, uint32_t units, const Settings& settings) {
    const Task task = TaskOf(work, ProfileWith(units));
    const std::optional<Config> config = SampleWith(task, settings, rng_);
    if (config) Expect(work, task, Build(task, *config));
    return config.has_value();
  }

  // The `i`th of a series.
  void ExpectAnyConfiguration(const auto& work, int i) {
    const Task task = TaskOf(work, ProfileWith(i % 2 == 0 ? 1 : 64));
    v1::Program program = Build(task, task.family.space->Sample(rng_));
    // Tensors that need this form are too large for a test.
    if (i % 4 == 0) Macro(program, "INDEX") = "u64";
    Expect(work, task, program);
  }

 private:
  void Expect(const HostCheck& check, const Task& task, const v1::Program& program);
};

}  // namespace tuner
