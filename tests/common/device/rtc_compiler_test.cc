// The real hipRTC and NVRTC, which need no GPU.

#include <cstdlib>

#include "common/device/offline_compiler.h"
#include "common/device/profiles.h"
#include "tests/common/device/fixtures.h"

namespace tuner {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

struct Toolchain {
  // "rocm" is the system's, "rocm6" the one under TUNER_ROCM6_ROOT.
  std::string name;
  std::string target;
};

void PrintTo(const Toolchain& toolchain, std::ostream* out) {
  *out << toolchain.name << "_" << toolchain.target;
}

class RtcTest : public ::testing::TestWithParam<Toolchain> {
 protected:
  void SetUp() override {
    if (GetParam().name == "rocm6") {
      const char* root = std::getenv("TUNER_ROCM6_ROOT");
      if (root == nullptr) GTEST_SKIP() << "TUNER_ROCM6_ROOT is not set";
      environment_.Set("ROCM_PATH", root);
    }
    try {
      compiler_ = OpenCompiler(target_.backend());
    } catch (const Error& error) {
      if (is_amd()) throw;
      GTEST_SKIP() << error.what();
    }
  }

  bool is_amd() const { return target_.backend() == v1::BACKEND_HIP; }
  v1::Binary Compile(const Sources& sources) { return sources.Compile(*compiler_, target_); }
  CompileError Failure(const Sources& sources) {
    return Thrown<CompileError>([&] { Compile(sources); });
  }

  ChildEnvironment environment_;
  const v1::DeviceProfile target_ = BuiltInProfile(GetParam().target);
  std::unique_ptr<Compiler> compiler_;
};

using EveryChipTest = RtcTest;

TEST_P(EveryChipTest, ReadsEachKernelsResources) {
  const v1::Binary binary = Compile({{{"two.c", R"(
      KERNEL(THREADS) reverse(GLOBAL float* x, int n, u8 flag) {
        SHARED float tile[THREADS * TUNER_WAVE];
        tile[THREAD] = x[THREAD];
        BARRIER();
        if (flag) x[THREAD] = tile[n - THREAD];
      }
      KERNEL(64) gather(GLOBAL int* x) {
        int table[1000];
        for (int i = 0; i < x[0]; ++i) table[x[i]] = i;
        x[THREAD] = table[x[1]];
      })"}},
                                     {"gather", "reverse"},
                                     {{"THREADS", "128"}}});
  EXPECT_THAT(binary.code(), StartsWith("\177ELF"));
  const v1::CompiledKernel& gather = binary.kernels(0);
  const v1::CompiledKernel& reverse = binary.kernels(1);
  EXPECT_EQ(gather.symbol(), "gather");
  EXPECT_GE(gather.scratch_bytes(), 4000);
  EXPECT_EQ(gather.shared_bytes(), 0);
  EXPECT_EQ(reverse.scratch_bytes(), 0);
  EXPECT_EQ(reverse.shared_bytes(), 4 * 128 * target_.wave_size());
  EXPECT_EQ(reverse.wave_size(), target_.wave_size());
  EXPECT_GT(reverse.registers(), 0);
  if (is_amd()) {
    EXPECT_GT(reverse.scalar_registers(), 0);
    EXPECT_EQ(reverse.max_threads(), 128);
    EXPECT_THAT(reverse.signature().argument_bytes(), ElementsAre(8, 4, 1));
  }
  EXPECT_TRUE(std::distance(fs::directory_iterator(environment_.scratch()), {}) == 0);
}

INSTANTIATE_TEST_SUITE_P(, EveryChipTest,
                         ::testing::Values(Toolchain{"rocm", "gfx803"}, Toolchain{"rocm", "gfx906"},
                                           Toolchain{"rocm", "gfx90a"},
                                           Toolchain{"rocm", "gfx1030"},
                                           Toolchain{"rocm6", "gfx942"},
                                           Toolchain{"rocm6", "gfx1100"},
                                           Toolchain{"rocm6", "gfx1201"},
                                           Toolchain{"cuda", "sm_80"}, Toolchain{"cuda", "sm_90"}));

TEST_P(RtcTest, FindsNestedIncludesInFilesFromWindows) {
  Sources sources({{"src/main.hip",
                    "\xEF\xBB\xBF#include \"detail/a.h\"\r\n#include <c.h>\r\n"
                    "__global__ void k(T* x) {\r\n  __shared__ T s[N + B + \\\r\n C];\r\n"
                    "  s[threadIdx.x] = *x; __syncthreads(); *x = s[(int)x[1]];\r\n}\r\n"},
                   {"src/detail/a.h", "\xEF\xBB\xBF#include \"../../math.h\"\r\n"},
                   {"math.h", "#define B 20"},
                   {"my include/c.h", "#define C 300\n"}},
                  {"k"}, {{"T", "float"}, {"N", "4"}});
  sources.module.mutable_source()->add_include_directories("my include");
  EXPECT_EQ(Compile(sources).kernels(0).shared_bytes(), 4 * 324);
}

TEST_P(RtcTest, LowersTemplatedAndOverloadableNames) {
  const v1::Binary binary =
      Compile({{{"main.cu", R"(
      namespace ops {
      template <typename U, int M> __global__ void scale(U* x) { if constexpr (M > 1) *x *= M; }
      template <int M> __global__ void fill(int* x) { *x = M; }
      }
      __global__ void plain(int* x) { *x = 1; }
      extern "C" __global__ void c(int* x) { *x = 1; })"}},
               {"ops::scale<float, 4>", "ops::scale<int,2>", "ops::fill<2 * N>", "plain", "c"},
               {{"N", "3"}}});
  std::vector<std::string> symbols;
  for (const v1::CompiledKernel& kernel : binary.kernels()) symbols.push_back(kernel.symbol());
  EXPECT_THAT(symbols, ElementsAre("_ZN3ops5scaleIfLi4EEEvPT_", "_ZN3ops5scaleIiLi2EEEvPT_",
                                   "_ZN3ops4fillILi6EEEvPi", "_Z5plainPi", "c"));
  EXPECT_EQ(binary.kernels(0).name(), "ops::scale<float, 4>");
}

constexpr const char* kUsesStandardHeaders = R"(
    #include <assert.h>
    #include <cfloat>
    #include <climits>
    #include <cmath>
    #include <cstdint>
    #include <stdio.h>
    __device__ float Standard(std::uint8_t a, int64_t b, std::size_t c, uint d) {
      assert(a < INT_MAX);
      return std::sqrt(FLT_MAX) + std::max(1.f, expf(M_PI)) + std::fabs(-INFINITY) + a + b + c + d;
    })";

TEST_P(RtcTest, CompilesAHipFileAsUsersWriteIt) {
  Compile({{{"main.hip", std::string(R"(
      #include <hip/hip_runtime.h>
      #include <hip/hip_bf16.h>
      #include <hip/hip_fp16.h>)") +
                             kUsesStandardHeaders + R"(
      __global__ void k(__half* h, __hip_bfloat16* b, hip_bfloat16* old) {
        HIP_DYNAMIC_SHARED(T, tile)
        tile[hipThreadIdx_x] = __half2float(h[N]) + __bfloat162float(b[0]) + float(old[0]);
        b[1] = __float2bfloat16(__shfl_down(tile[1], 1) + Standard(1, 2, 3, 4));
        b[2] = b[0] * b[1];
        h[0] = __hadd(h[1], __float2half(__shfl_xor(tile[2], 1, 16)));
      })"}},
           {"k"},
           {{"T", "float"}, {"N", "4"}}});
}

TEST_P(RtcTest, CompilesACudaFileAsUsersWriteIt) {
  Sources sources({{"main.cu", std::string(R"(
      #include <cuda.h>
      #include <cuda_bf16.h>
      #include <cuda_fp16.h>
      #include <cuda_runtime.h>)") +
                                   kUsesStandardHeaders + R"(
      __global__ void k(half2* h, __nv_bfloat16* b, __nv_bfloat162* pair) {
        T sum = __half22float2(h[N]).x + __bfloat1622float2(*pair).y + Standard(1, 2, 3, 4);
        __syncwarp();
        b[0] = __float2bfloat16(__shfl_down_sync(0xffffffff, sum, 1));
        b[1] += b[0];
        h[0] = __hadd2(h[1], h[2]);
      })"}},
                  {"k"}, {{"T", "float"}, {"N", "4"}});
  sources.module.mutable_source()->add_options("-O3");
  sources.module.mutable_source()->add_options("--use_fast_math");
  Compile(sources);
}

TEST_P(RtcTest, ErrorsHaveTheUsersPathsAndLines) {
  const Sources sources({{"src/main.hip", "#include \"inner.h\"\n"},
                         {"src/inner.h", "\n\n__global__ void k(int* x) { *x = oops; }\n"}},
                        {"k"});
  const CompileError error = Failure(sources);
  EXPECT_FALSE(error.over_limit());
  EXPECT_THAT(error.what(), HasSubstr(is_amd() ? "\nsrc/inner.h:3:" : "src/inner.h(3)"));
  EXPECT_THAT(error.what(), Not(HasSubstr(sources.root.path().parent_path())));
  EXPECT_THAT(error.what(), Not(HasSubstr("has no kernel")));
}

TEST_P(RtcTest, SaysWhichKernelIsMissing) {
  EXPECT_THAT(Failure({{{"main.hip", "__global__ void k() {}"}}, {"blur"}}).what(),
              StartsWith("main.hip has no kernel named blur"));
  EXPECT_STREQ(Failure({{{"main.c", "KERNEL(1) k() {}"}}, {"blur"}}).what(),
               "main.c has no kernel named blur; it has k");
  EXPECT_THAT(
      Failure({{{"main.hip", "__device__ void f() {}\n__global__ void k() {}"}}, {"f"}}).what(),
      StartsWith("main.hip has no kernel named f"));
}

TEST_P(RtcTest, RejectsABadOptionOrLanguage) {
  Sources sources({{"main.hip", "__global__ void k() {}"}}, {"k"});
  sources.module.mutable_source()->add_options("--no-such-option");
  EXPECT_THAT(Failure(sources).what(), HasSubstr("--no-such-option"));
  EXPECT_THAT(Failure({{{"main.cl", "kernel void k() {}"}}, {"k"}}).what(), HasSubstr("language"));
}

TEST_P(RtcTest, RejectsAChipThatItDoesNotKnow) {
  v1::DeviceProfile future = target_;
  future.set_arch(is_amd() ? "gfx999:xnack-" : "sm_999");
  const Sources sources({{"main.hip", "__global__ void k() {}"}}, {"k"});
  EXPECT_THAT(Thrown<CompileError>([&] { sources.Compile(*compiler_, future); }).what(),
              HasSubstr(is_amd() ? "does not know gfx999." : "gpu-architecture"));
}

TEST_P(RtcTest, TooMuchSharedMemoryIsOverLimit) {
  const CompileError error = Failure({{{"main.hip", R"(
      __global__ void k(int* x) {
        __shared__ int tile[100000];
        tile[x[0]] = 1;
        __syncthreads();
        x[1] = tile[x[2]];
      })"}},
                                      {"k"}});
  EXPECT_TRUE(error.over_limit()) << error.what();
  EXPECT_THAT(error.what(), HasSubstr("400000"));
}

TEST_P(RtcTest, TooMuchScratchIsOverLimit) {
  const Sources sources({{"main.hip", R"(
      __global__ void k(int* x) {
        int table[70000];
        for (int i = 0; i < x[0]; ++i) table[x[i]] = i;
        x[1] = table[x[2]];
      })"}},
                        {"k"});
  if (!is_amd()) {
    EXPECT_GE(Compile(sources).kernels(0).scratch_bytes(), 280000);
    return;
  }
  const CompileError error = Failure(sources);
  EXPECT_TRUE(error.over_limit());
  EXPECT_THAT(error.what(), HasSubstr("stack frame size"));
  EXPECT_THAT(error.what(), HasSubstr(std::to_string(target_.max_scratch_bytes_per_thread())));
}

TEST_P(RtcTest, CountsSpills) {
  const v1::Binary binary = Compile({{{"main.hip", R"(
      __global__ __launch_bounds__(1024) void k(float* x, int n) {
        float sums[200] = {};
        for (int j = 0; j < n; ++j) {
          _Pragma("unroll") for (int i = 0; i < 200; ++i) sums[i] += sums[199 - i] * x[threadIdx.x];
        }
        _Pragma("unroll") for (int i = 0; i < 200; ++i) x[i + threadIdx.x] = sums[i];
      })"}},
                                     {"k"}});
  EXPECT_GT(binary.kernels(0).spills(), 0);
  EXPECT_LE(binary.kernels(0).registers() * 1024, target_.max_registers_per_block());
}

TEST_P(RtcTest, GivesAssemblyAndFlagsWithTheUsersPaths) {
  Sources sources({{"main.hip", "__global__ void k(float* x) { x[0] *= x[1]; }"}}, {"k"});
  sources.module.mutable_source()->add_include_directories("include");
  EXPECT_EQ(Compile(sources).assembly(), "");
  const v1::Binary binary = compiler_->Compile(sources.module, sources.root.path(), target_, true);
  EXPECT_THAT(binary.assembly(), HasSubstr(is_amd() ? "v_mul_f32" : "mul.f32"));
  EXPECT_THAT(binary.assembly(), HasSubstr(binary.kernels(0).symbol()));
  EXPECT_THAT(binary.flags(), ::testing::IsSupersetOf({"-Iinclude", "-I.", "-std=c++17"}));
}

TEST_P(RtcTest, OfflineFindsATemplatesInstanceAmongOthersBesideHostCode) {
  if (GetParam().name == "rocm6" || OfflineCompilerVersion(target_.backend()).empty()) {
    GTEST_SKIP() << "there is no hipcc or nvcc for it";
  }
  Sources sources({{"main.cu", R"(#include <cuda_runtime.h>
      #include <type_traits>
      namespace ops {
      template <typename Real, int kSize> __global__ void reverse(Real* x) {
        static_assert(std::is_floating_point<Real>::value);
        __shared__ Real tile[kSize];
        tile[threadIdx.x] = x[threadIdx.x];
        __syncthreads();
        x[threadIdx.x] = tile[kSize - 1 - threadIdx.x];
      }
      }
      extern "C" __global__ void plain(int* x) { x[0] = 1; }
      int main() { ops::reverse<float, 8><<<1, 8>>>(nullptr); })"}},
                  {"ops::reverse<float, TILE>", "plain"}, {{"TILE", "64"}});
  sources.module.mutable_source()->set_offline(true);
  const v1::Binary binary = compiler_->Compile(sources.module, sources.root.path(), target_, true);
  EXPECT_THAT(binary.code(), StartsWith("\177ELF"));
  EXPECT_EQ(binary.kernels(0).shared_bytes(), 256);
  EXPECT_EQ(binary.kernels(1).symbol(), "plain");
  EXPECT_THAT(binary.assembly(), HasSubstr(is_amd() ? "s_barrier" : "bar.sync"));
  sources.module.set_kernels(1, "absent");
  EXPECT_THAT(Failure(sources).what(), StartsWith("main.cu has no kernel named"));
}

INSTANTIATE_TEST_SUITE_P(, RtcTest,
                         ::testing::Values(Toolchain{"rocm", "gfx906"},
                                           Toolchain{"rocm6", "gfx942"},
                                           Toolchain{"cuda", "sm_90"}));

}  // namespace
}  // namespace tuner
