// The real compilers, which need no GPU.
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "common/device/profiles.h"
#include "tests/server/operators/operator_cases.h"

namespace tuner {
namespace {

// Instructions by the top 18 bits of their first word, from each chip's ISA manual: the system's
// disassembler does not know the newer chips.
struct AmdChip {
  const char* name;
  bool needs_rocm6;
  uint32_t load_of_16_bytes;
  // The matrix instruction for each type that has one.
  std::map<v1::DataType, uint32_t> products;
};

void PrintTo(const AmdChip& chip, std::ostream* out) { *out << chip.name; }

bool Holds(const std::string& code, uint32_t instruction, uint32_t mask) {
  for (size_t at = 0; at + 4 <= code.size(); at += 4) {
    uint32_t word = 0;
    std::memcpy(&word, &code[at], 4);
    if ((word & mask) == (instruction & mask)) return true;
  }
  return false;
}

std::string AmdComplaints(const AmdChip& chip) {
  const v1::DeviceProfile device = BuiltInProfile(chip.name);
  const auto compiler = OpenCompiler(v1::BACKEND_HIP);
  std::string complaints;
  for (const Task& task :
       {TaskOf(Layer(kF32, 4096, 4096, 4096), device),
        TaskOf(Layer(kF16, 4096, 4096, 4096), device),
        TaskOf(Layer(kBf16, 128, 3072, 768,
                     "b { column_major: false } open_m: true activation: ACTIVATION_GELU"),
               device),
        TaskOf(Conv(kF16, kHuge, kFused), device)}) {
    std::string code;
    complaints += Complaints(*compiler, device, task, task.baseline, &code);
    const uint32_t load_mask = chip.load_of_16_bytes >> 24 == 0xee ? 0xffffc000 : 0xfffc0000;
    if (!Holds(code, chip.load_of_16_bytes, load_mask))
      complaints += task.name + ": no wide load\n";
    const auto product = chip.products.find(task.problem.buffers(0).type());
    if (product != chip.products.end() && !Holds(code, product->second, 0xffff0000)) {
      complaints += task.name + ": no matrix instruction\n";
    }
  }
  for (const Task& task :
       {TaskOf(Layer(kF16, 1, 4096, 4096), device), TaskOf(Conv(kF32, kStem), device),
        TaskOf(Conv(kF16, kDepthwise, kFused), device)}) {
    complaints += Complaints(*compiler, device, task, task.baseline);
  }
  Rng rng(2);
  const Task odd = TaskOf(Layer(kF16, 100, 999, 1001, "beta: 1"), device);
  return complaints + Complaints(*compiler, device, odd, odd.family.space->Sample(rng));
}

class OperatorsForAmd : public ::testing::TestWithParam<AmdChip> {};

TEST_P(OperatorsForAmd, DefaultsUseMatrixInstructionsAndWideLoadsAndNoScratch) {
  const char* rocm6 = std::getenv("TUNER_ROCM6_ROOT");
  if (GetParam().needs_rocm6 && rocm6 == nullptr) GTEST_SKIP() << "TUNER_ROCM6_ROOT is not set";
  ExpectNoComplaints([&] {
    if (GetParam().needs_rocm6) setenv("ROCM_PATH", rocm6, 1);
    return AmdComplaints(GetParam());
  });
}

INSTANTIATE_TEST_SUITE_P(
    , OperatorsForAmd,
    ::testing::Values(
        AmdChip{"gfx803", false, 0xdc5c0000}, AmdChip{"gfx906", false, 0xdc5c0000},
        AmdChip{"gfx90a",
                false,
                0xdc5c0000,
                {{kF32, 0xd3c50000}, {kF16, 0xd3cd0000}, {kBf16, 0xd3e70000}}},
        AmdChip{"gfx1030", false, 0xdc380000},
        AmdChip{"gfx942",
                true,
                0xdc5c0000,
                {{kF32, 0xd3c50000}, {kF16, 0xd3cd0000}, {kBf16, 0xd3e10000}}},
        AmdChip{"gfx1100", true, 0xdc5c0000, {{kF16, 0xcc400000}, {kBf16, 0xcc410000}}},
        AmdChip{"gfx1201", true, 0xee05c000, {{kF16, 0xcc400000}, {kBf16, 0xcc410000}}}),
    ::testing::PrintToStringParamName());

TEST(Operators, EveryMethodCompilesForNvidia) {
  std::unique_ptr<Compiler> compiler;
  try {
    compiler = OpenCompiler(v1::BACKEND_CUDA);
  } catch (const Error& error) {
    GTEST_SKIP() << error.what();
  }
  const v1::DeviceProfile device = BuiltInProfile("h100");
  std::set<std::string> methods;
  for (const v1::Gemm& gemm : {Layer(kF32, 512, 999, 1001, "activation: ACTIVATION_GELU"),
                               Layer(kF16, 1, 4096, 4096, "constant_b: true"),
                               Layer(kF16, 16, 4096, 4096, "activation: ACTIVATION_SILU"),
                               Layer(kBf16, 4096, 4096, 4096)}) {
    const Task task = MakeGemmTask(gemm, device);
    EXPECT_EQ(Complaints(*compiler, device, task, task.baseline), "");
    v1::Program program = Build(task, task.baseline);
    methods.insert(Macro(program, "METHOD"));
  }
  EXPECT_EQ(methods.size(), 4);
  for (const ConvolutionFlags& flags : {kStem, kDeep, kHuge, kDepthwise}) {
    const Task task = TaskOf(Conv(kF16, flags, kFused), device);
    EXPECT_EQ(Complaints(*compiler, device, task, task.baseline), "");
  }
}

}  // namespace
}  // namespace tuner
