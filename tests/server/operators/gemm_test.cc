#include "server/operators/gemm.h"

#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>

#include <cstdlib>
#include <cstring>
#include <set>

#include "common/device/profiles.h"
#include "tests/server/operators/gemm_check.h"

namespace tuner {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr v1::DataType kF32 = v1::DATA_TYPE_F32;
constexpr v1::DataType kF16 = v1::DATA_TYPE_F16;
constexpr v1::DataType kBf16 = v1::DATA_TYPE_BF16;

// A linear layer, and then the fields of `more`.
v1::Gemm Layer(v1::DataType type, int64_t m, int64_t n, int64_t k, const std::string& more = "") {
  v1::Gemm gemm;
  gemm.set_type(type);
  gemm.set_output_type(type);
  gemm.set_m(m);
  gemm.set_n(n);
  gemm.set_k(k);
  gemm.mutable_b()->set_column_major(true);
  EXPECT_TRUE(google::protobuf::TextFormat::MergeFromString(more, &gemm)) << more;
  return gemm;
}

void LayOutOddly(v1::Gemm::Matrix& matrix, int64_t rows, int64_t columns, Rng& rng) {
  if (matrix.column_major()) std::swap(rows, columns);
  if (Pick(rng, {0, 0, 1}) == 0) return;
  matrix.set_leading(columns + Pick(rng, {0, 1, 4, 8}));
  matrix.set_batch_stride(rows * matrix.leading() + Pick(rng, {0, 3, 8}));
}

// The `i`th has the transposes `i % 4`.
v1::Gemm OddGemm(v1::DataType type, int i, Rng& rng) {
  v1::Gemm g = Layer(type, Pick(rng, {1, 2, 8, 13, 40, 72, 97}), Pick(rng, {1, 6, 24, 31, 80, 136}),
                     Pick(rng, {1, 7, 24, 66, 131, 200, 520}));
  if (i % 3 == 0) g.set_output_type(Pick<v1::DataType>(rng, {kF32, kF16, kBf16}));
  g.set_batch(Pick(rng, {0, 1, 2, 3}));
  g.mutable_a()->set_column_major(i % 2 == 1);
  g.mutable_b()->set_column_major(i / 2 % 2 == 0);
  LayOutOddly(*g.mutable_a(), g.m(), g.k(), rng);
  LayOutOddly(*g.mutable_b(), g.k(), g.n(), rng);
  LayOutOddly(*g.mutable_d(), g.m(), g.n(), rng);
  if (i % 5 == 0) g.mutable_b()->set_batch_stride(0);
  g.set_alpha(Pick<float>(rng, {1, 1, -0.5, 0.3}));
  g.set_beta(Pick<float>(rng, {0, 0, 1, -1.7}));
  g.set_bias(static_cast<v1::Gemm::Bias>(Pick(rng, {0, 1, 2})));
  g.set_activation(static_cast<v1::Gemm::Activation>(i % 5));
  return g;
}

// Stands for any value above 1.
constexpr int kSeveral = -1;

// A random configuration with these macros, if the space has any.
std::optional<Config> SampleWith(const Task& task, const std::map<std::string, int>& macros,
                                 Rng& rng) {
  const Space& space = *task.family.space;
  std::vector<Config> found;
  space.Enumerate([&](const Config& config) {
    size_t matches = 0;
    for (size_t p = 0; p < config.size(); ++p) {
      const Parameter& parameter = space.parameters()[p];
      const auto wanted = macros.find(parameter.name);
      if (wanted == macros.end()) continue;
      const int64_t value = std::get<int64_t>(parameter.values[config[p]]);
      if (wanted->second == kSeveral ? value > 1 : value == wanted->second) ++matches;
    }
    if (matches == macros.size()) found.push_back(config);
    return true;
  });
  return found.empty() ? std::nullopt : std::optional(Pick(rng, found));
}

struct Target {
  v1::Backend backend;
  const char* chip;
};

void PrintTo(const Target& target, std::ostream* out) { *out << target.chip; }

class GemmOnDevice : public OperatorTest, public ::testing::WithParamInterface<Target> {
 protected:
  void SetUp() override { Open(GetParam().backend, GetParam().chip); }

  void Expect(const v1::Gemm& gemm, const Task& task, const v1::Program& program) {
    SCOPED_TRACE(Trace(task, program));
    const GemmCheck check(gemm, task.problem, rng_);
    check.Expect(RunTwice(task, program, check.inputs()));
  }

  // Returns false if the space has no configuration with these macros.
  bool ExpectWith(const v1::Gemm& gemm, uint32_t units, const std::map<std::string, int>& macros) {
    const Task task = MakeGemmTask(gemm, ProfileWith(units));
    const std::optional<Config> config = SampleWith(task, macros, rng_);
    if (config) Expect(gemm, task, Build(task, *config));
    return config.has_value();
  }
};

TEST_P(GemmOnDevice, ReferenceIsRightOnOddShapes) {
  for (int i = 0; i < 5; ++i) {
    const v1::Gemm gemm = OddGemm(i < 3 ? kF16 : kF32, i, rng_);
    const Task task = MakeGemmTask(gemm, ProfileWith(1));
    Expect(gemm, task, task.problem.reference());
  }
}

TEST_P(GemmOnDevice, RandomConfigurationsAreRightOnOddShapes) {
  // PoCL takes over a second to build each.
  for (int i = 0; i < (GetParam().backend == v1::BACKEND_OPENCL ? 8 : 24); ++i) {
    const v1::Gemm gemm = OddGemm(std::array{kF32, kF16, kBf16}[i % 3], i, rng_);
    const Task task = MakeGemmTask(gemm, ProfileWith(i % 2 == 0 ? 1 : 64));
    v1::Program program = Build(task, task.family.space->Sample(rng_));
    // Tensors that need this form are too large for a test.
    if (i % 4 == 0) Macro(program, "INDEX") = "u64";
    Expect(gemm, task, program);
  }
}

TEST_P(GemmOnDevice, RarerFormsAreRight) {
  const std::string fused = "batch: 2 beta: 2 bias: BIAS_COLUMNS activation: ACTIVATION_RELU";
  EXPECT_TRUE(ExpectWith(Layer(kBf16, 3, 21, 1048, fused), 4, {{"METHOD", 1}}));
  EXPECT_TRUE(ExpectWith(Layer(kF32, 1, 8, 20004), 64, {{"METHOD", 1}, {"SPLITS", kSeveral}}));
  EXPECT_TRUE(
      ExpectWith(Layer(kF16, 20, 10, 20000, fused), 64, {{"SPLITS", kSeveral}, {"SUM", 0}}));
  EXPECT_TRUE(ExpectWith(Layer(kF16, 131, 149, 403, "batch: 2"), 1, {{"ALIGN", 1}}));
  EXPECT_TRUE(ExpectWith(Layer(kF32, 141, 88, 200, "a { column_major: true }"), 1, {{"ALIGN", 1}}));
  EXPECT_TRUE(ExpectWith(Layer(kF32, 601, 136, 16, "batch: 2"), 1, {{"GROUP_M", 8}}));
}

INSTANTIATE_TEST_SUITE_P(, GemmOnDevice,
                         ::testing::Values(Target{v1::BACKEND_OPENCL, "opencl"},
                                           Target{v1::BACKEND_HIP, "gfx906"},
                                           Target{v1::BACKEND_CUDA, "cuda"}),
                         ::testing::PrintToStringParamName());

using MatrixInstructions = GemmOnDevice;

TEST_P(MatrixInstructions, AreRightInEveryTypeAndTranspose) {
  const std::string chip = GetParam().chip;
  std::vector<v1::DataType> types = {kF16, kBf16};
  if (chip == "gfx942") types.push_back(kF32);
  for (const v1::DataType type : types) {
    for (int i = 0; i < 4; ++i) {
      v1::Gemm gemm = Layer(type, Pick(rng_, {24, 37, 72}), Pick(rng_, {40, 67, 104}),
                            Pick(rng_, {136, 201, 264}), "bias: BIAS_COLUMNS");
      gemm.mutable_a()->set_column_major(i % 2 == 1);
      gemm.mutable_b()->set_column_major(i / 2 == 1);
      EXPECT_TRUE(ExpectWith(gemm, 2, {{"METHOD", 2}, {"SWIZZLE", (i + i / 2 + type) % 2}}));
      if (device_->info().profile().arch() != "sm_90") continue;
      gemm.set_m(200);
      gemm.set_n(328);
      EXPECT_TRUE(ExpectWith(gemm, 2, {{"METHOD", 3}}));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, MatrixInstructions,
                         ::testing::Values(Target{v1::BACKEND_HIP, "gfx942"},
                                           Target{v1::BACKEND_HIP, "gfx1100"},
                                           Target{v1::BACKEND_HIP, "gfx1201"},
                                           Target{v1::BACKEND_CUDA, "cuda"}),
                         ::testing::PrintToStringParamName());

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
  for (const v1::Gemm& gemm :
       {Layer(kF32, 4096, 4096, 4096), Layer(kF16, 4096, 4096, 4096),
        Layer(kBf16, 128, 3072, 768, "b { column_major: false } activation: ACTIVATION_GELU")}) {
    const Task task = MakeGemmTask(gemm, device);
    std::string code;
    complaints += Complaints(*compiler, device, task, task.baseline, &code);
    const uint32_t load_mask = chip.load_of_16_bytes >> 24 == 0xee ? 0xffffc000 : 0xfffc0000;
    if (!Holds(code, chip.load_of_16_bytes, load_mask))
      complaints += task.name + ": no wide load\n";
    const auto product = chip.products.find(gemm.type());
    if (product != chip.products.end() && !Holds(code, product->second, 0xffff0000)) {
      complaints += task.name + ": no matrix instruction\n";
    }
  }
  Rng rng(2);
  const Task vector = MakeGemmTask(Layer(kF16, 1, 4096, 4096), device);
  const Task odd = MakeGemmTask(Layer(kF16, 100, 999, 1001, "beta: 1"), device);
  return complaints + Complaints(*compiler, device, vector, vector.baseline) +
         Complaints(*compiler, device, odd, odd.family.space->Sample(rng));
}

class GemmForAmd : public ::testing::TestWithParam<AmdChip> {};

TEST_P(GemmForAmd, DefaultsUseMatrixInstructionsAndWideLoadsAndNoScratch) {
  const char* rocm6 = std::getenv("TUNER_ROCM6_ROOT");
  if (GetParam().needs_rocm6 && rocm6 == nullptr) GTEST_SKIP() << "TUNER_ROCM6_ROOT is not set";
  ExpectNoComplaints([&] {
    if (GetParam().needs_rocm6) setenv("ROCM_PATH", rocm6, 1);
    return AmdComplaints(GetParam());
  });
}

INSTANTIATE_TEST_SUITE_P(
    , GemmForAmd,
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

TEST(Gemm, EveryMethodCompilesForNvidia) {
  std::unique_ptr<Compiler> compiler;
  try {
    compiler = OpenCompiler(v1::BACKEND_CUDA);
  } catch (const Error& error) {
    GTEST_SKIP() << error.what();
  }
  const v1::DeviceProfile device = BuiltInProfile("h100");
  std::set<std::string> methods;
  for (const v1::Gemm& gemm :
       {Layer(kF32, 512, 999, 1001, "activation: ACTIVATION_GELU"), Layer(kF16, 1, 4096, 4096),
        Layer(kF16, 16, 4096, 4096, "activation: ACTIVATION_SILU"),
        Layer(kBf16, 4096, 4096, 4096)}) {
    const Task task = MakeGemmTask(gemm, device);
    EXPECT_EQ(Complaints(*compiler, device, task, task.baseline), "");
    v1::Program program = Build(task, task.baseline);
    methods.insert(Macro(program, "METHOD"));
  }
  EXPECT_EQ(methods.size(), 4);
}

TEST(Gemm, SpacesFitTheirDevicesUpToTheLimits) {
  v1::DeviceProfile small;
  small.set_backend(v1::BACKEND_OPENCL);
  small.set_max_threads_per_block(64);
  small.set_max_shared_bytes(16 << 10);
  constexpr int64_t kMost = 1 << 30;
  Rng rng(3);
  for (const v1::DeviceProfile& device :
       {BuiltInProfile("mi300x"), BuiltInProfile("h100"), small}) {
    for (const v1::Gemm& gemm :
         {Layer(kF32, 1, 1, 1), Layer(kF16, 1, 1, 1, "a { column_major: true } batch: 33554432"),
          Layer(kF16, kMost, 1, 7, "batch: 4 a { batch_stride: 0 }"), Layer(kBf16, 1, kMost, 8),
          Layer(kF32, 3, 5, kMost), Layer(kF16, 90001, 90001, 90001)}) {
      const Task task = MakeGemmTask(gemm, device);
      SCOPED_TRACE(task.name + " on " + device.name());
      EXPECT_TRUE(task.family.space->Contains(task.baseline));
      ExpectFits(device, task.problem.reference());
      for (int i = 0; i < 20; ++i) ExpectFits(device, Build(task, task.family.space->Sample(rng)));
    }
  }
}

TEST(Gemm, BaselineMinimisesTheEstimateThatSearchSees) {
  for (const v1::Gemm& gemm : {Layer(kF16, 8, 4096, 4096), Layer(kF16, 5000, 9999, 3001)}) {
    const Task task = MakeGemmTask(gemm, BuiltInProfile("h100"));
    const Space& space = *task.family.space;
    const Expression& estimate = task.family.features.front();
    const double least = estimate.EvaluateNumber(space.Values(task.baseline));
    space.Enumerate([&](const Config& config) {
      const double ratio = estimate.EvaluateNumber(space.Values(config)) / least;
      EXPECT_TRUE(ratio > 1 - 1e-12 && ratio < 1.6 + 1e-12) << ratio;
      return !HasFailure();
    });
  }
}

TEST(Gemm, IsCheckedExactlyOnlyWhereItIsExact) {
  const auto exact = [](const v1::Gemm& gemm) {
    return MakeGemmTask(gemm, BuiltInProfile("gfx906")).problem.exact_on_integers();
  };
  EXPECT_TRUE(exact(Layer(kBf16, 8, 8, 8192)));
  EXPECT_TRUE(exact(Layer(kF16, 8, 8, 65536, "alpha: 0.125 beta: 3 activation: ACTIVATION_RELU")));
  EXPECT_FALSE(exact(Layer(kF32, 8, 8, 1 << 23)));
  EXPECT_FALSE(exact(Layer(kF32, 8, 8, 64, "alpha: 0.3")));
  EXPECT_FALSE(exact(Layer(kF32, 8, 8, 64, "activation: ACTIVATION_SILU")));
  EXPECT_FALSE(exact(Layer(kF16, 8, 8, 4096, "alpha: 64")));
}

TEST(Gemm, DescribesItself) {
  const v1::DeviceProfile device = BuiltInProfile("gfx906");
  const Task plain = MakeGemmTask(Layer(kF16, 128, 768, 3072), device);
  EXPECT_EQ(plain.name, "gemm-f16-TN-128x768x3072");
  const Task fused = MakeGemmTask(Layer(kBf16, 2, 3, 5,
                                        "output_type: DATA_TYPE_F32 batch: 7 a { leading: 8 } "
                                        "beta: 1 bias: BIAS_ROWS activation: ACTIVATION_GELU"),
                                  device);
  EXPECT_EQ(fused.name, "gemm-bf16-f32-TN-2x3x5-batch7-lda8-beta1-bias_rows-gelu");
  EXPECT_EQ(fused.flops, 2.0 * 7 * 2 * 3 * 5);
}

TEST(Gemm, RejectsWhatIsImpossible) {
  for (const auto& [fields, words] : std::vector<std::pair<std::string, std::string>>{
           {"type: DATA_TYPE_I8", "types must be"},
           {"m: 0", "the size M must be from 1 to 2^30, not 0"},
           {"batch: -1", "the batch"},
           {"a { leading: 15 }", "leading dimension of A must be from 16"},
           {"batch: 2 d { batch_stride: 8 }", "overlap"},
           {"batch: 2 b { batch_stride: -1 }", "batch stride of B"},
           {"d { column_major: true }", "row-major"},
           {"alpha: nan", "alpha"},
           {"m: 1048576 n: 1048576", "the elements of D"}}) {
    const v1::Gemm gemm = Layer(kF32, 4, 8, 16, fields);
    EXPECT_THAT([&] { ValidateGemm(gemm); }, ThrowsMessage<InputError>(HasSubstr(words)));
  }
  EXPECT_NO_THROW(
      ValidateGemm(Layer(kF32, 4, 8, 16, "batch: 2 d { leading: 16 batch_stride: 8 }")));
}

}  // namespace
}  // namespace tuner
