// The HIP back end against what only the double can stage, and the double's own kernels.

#include <sys/resource.h>

#include <csignal>

#include "tests/common/device/fixtures.h"
#include "tests/hip_double/kernel/abi.h"

namespace tuner {
namespace {

using ::testing::Each;
using ::testing::KilledBySignal;
using Kind = DeviceError::Kind;

class HipTest : public ::testing::Test {
 protected:
  HipTest() { environment_.Set("HIP_DOUBLE_STATE", environment_.scratch()); }

  // Loads a kernel `k` with the parameters (int* x, int n), and gives it 128 zeros.
  void Prepare(const std::string& body) {
    device_ = OpenDevice(v1::BACKEND_HIP, 0);
    const Sources sources({{"main.hip", "__global__ void k(int* x, int n) {" + body + "}"}}, {"k"});
    module_ =
        device_->Load(sources.Compile(*OpenCompiler(v1::BACKEND_HIP), device_->info().profile()));
    x_ = device_->Allocate(128 * sizeof(int));
    device_->Write(*x_, 0, Bytes(std::vector<int>(128)));
  }
  void Launch(int n, int threads = 1) {
    device_->Launch(module_->kernel(0), {MakeExtent(1), MakeExtent(threads)},
                    std::vector<KernelArgument>{x_.get(), Bytes<int>({n})});
  }
  std::vector<int> Run(int n, int threads = 1) {
    Launch(n, threads);
    return ReadAll<int>(*device_, *x_);
  }

  ChildEnvironment environment_{HipDouble(7)};
  std::unique_ptr<Device> device_;
  std::unique_ptr<LoadedModule> module_;
  std::unique_ptr<Memory> x_;
};

TEST_F(HipTest, AGuestLeavesTheCurrentDeviceAloneAndGivesAStreamBack) {
  environment_.Set("HIP_DOUBLE_GPUS", "2");
  const auto current = [] { return JoinDevice(v1::BACKEND_HIP, std::nullopt)->info().id(); };
  const auto theirs = OpenDevice(v1::BACKEND_HIP, 1);
  const auto guest = JoinDevice(v1::BACKEND_HIP, 0);
  void* own_stream = guest->stream();
  EXPECT_EQ(current(), "hip:1");
  {
    const auto entered = guest->Enter(theirs->stream());
    EXPECT_EQ(current(), "hip:0");
    EXPECT_EQ(guest->stream(), theirs->stream());
  }
  EXPECT_EQ(current(), "hip:1");
  EXPECT_EQ(guest->stream(), own_stream);
}

TEST_F(HipTest, CompletesAProfileFromTheChip) {
  environment_.Set("HIP_DOUBLE_GPUS", "2");
  environment_.Set("HIP_DOUBLE_ARCH", "gfx942:sramecc+:xnack-");
  environment_.Set("HIP_DOUBLE_REGISTERS", "0");
  environment_.Set("HIP_DOUBLE_MAX_THREADS", "256");
  environment_.Set("HIP_DOUBLE_MAX_BLOCK_Z", "16");
  for (const char* version : {"5", "6"}) {
    environment_.Set("HIP_DOUBLE_ROCM", version);
    const std::vector<v1::DeviceInfo> devices = ListDevices(v1::BACKEND_HIP);
    ASSERT_EQ(devices.size(), 2);
    EXPECT_NE(devices[0].physical_id(), devices[1].physical_id());
    const v1::DeviceProfile& profile = devices[1].profile();
    EXPECT_EQ(profile.arch(), "gfx942:sramecc+:xnack-");
    EXPECT_EQ(profile.max_threads_per_block(), 256);
    EXPECT_EQ(profile.max_block().z(), 16);
    EXPECT_EQ(profile.max_grid().y(), 65535);
    EXPECT_EQ(profile.max_registers_per_block(), 131072);
    EXPECT_EQ(profile.max_scratch_bytes_per_thread(), 131056);
    EXPECT_EQ(profile.cache_bytes(), 256 << 20);
  }
}

TEST_F(HipTest, AChipThatIsNotInTheTableWorks) {
  environment_.Set("HIP_DOUBLE_ARCH", "gfx1399");
  Prepare("x[threadIdx.x] = warpSize;");
  EXPECT_EQ(device_->info().profile().max_registers_per_block(), 0);
  EXPECT_THAT(Run(0, 128), Each(32));
}

TEST_F(HipTest, TakesAKernelsLowerLimitFromTheRuntime) {
  environment_.Set("HIP_DOUBLE_MAX_THREADS_OF__Z1kPii", "64");
  Prepare("");
  EXPECT_EQ(module_->kernel(0).info().max_threads(), 64);
  EXPECT_EQ(Thrown<DeviceError>([&] { Launch(0, 65); }).kind(), Kind::kRefused);
}

TEST_F(HipTest, AWildAccessOrATrapEndsTheProcess) {
  Prepare("if (n == 1) __builtin_trap(); x[n] = 1;");
  EXPECT_EXIT(Run(1), KilledBySignal(SIGABRT), "aborting with error.*code: 0x1016");
  EXPECT_EXIT(Run(1 << 28), KilledBySignal(SIGABRT), "Memory access fault by GPU node-1");
}

TEST_F(HipTest, AStickyErrorIsNeverTakenForARefusal) {
  Prepare("hip_double_end(n);");
  const auto expect = [&](int cause, Kind kind) {
    const auto fail = [&] {
      Launch(cause + HIP_DOUBLE_ERROR_ONLY);
      const bool same = Thrown<DeviceError>([&] { device_->Synchronize(); }).kind() == kind &&
                        Thrown<DeviceError>([&] { Launch(0); }).kind() == kind &&
                        Thrown<DeviceError>([&] { device_->Allocate(1); }).kind() == kind;
      std::_Exit(same ? 0 : 1);
    };
    EXPECT_EXIT(fail(), ::testing::ExitedWithCode(0), "") << cause;
  };
  expect(HIP_DOUBLE_MEMORY_FAULT, Kind::kMemoryFault);
  expect(HIP_DOUBLE_EXCEPTION, Kind::kOther);
  expect(HIP_DOUBLE_OUT_OF_RESOURCES, Kind::kOther);
  expect(HIP_DOUBLE_ECC, Kind::kHardware);
}

TEST_F(HipTest, Rocm7SurvivesAWildAccessUnlessToldToAbort) {
  Prepare("__syncthreads(); x[n] = 1;");
  environment_.Set("HIP_SKIP_ABORT_ON_GPU_ERROR", "1");
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  const DeviceError error = Thrown<DeviceError>([&] { Run(-(1 << 28), 128); });
  EXPECT_EQ(error.kind(), Kind::kMemoryFault);
  EXPECT_STREQ(error.what(), "hipStreamSynchronize failed: hipErrorIllegalAddress (700)");
}

TEST_F(HipTest, AGpuStaysBrokenOrFullWhileItsFileExists) {
  Prepare("hip_double_end(n);");
  EXPECT_EXIT(Run(HIP_DOUBLE_ECC + HIP_DOUBLE_BREAK_GPU), KilledBySignal(SIGABRT), "reason :ECC");
  EXPECT_EXIT(Run(0), KilledBySignal(SIGABRT), "reason :GPU Hang");
  fs::rename(environment_.scratch() / "broken-0", environment_.scratch() / "full-0");
  Run(0);
  EXPECT_EQ(Thrown<DeviceError>([&] { device_->Allocate(1); }).kind(), Kind::kOutOfMemory);
}

TEST_F(HipTest, TheDoubleShufflesWithinEachWave) {
  Prepare(R"(
      __shared__ int sums[2];
      int sum = threadIdx.x;
      for (int step = warpSize / 2; step > 0; step /= 2) sum += __shfl_down(sum, step);
      if (threadIdx.x % warpSize == 0) sums[threadIdx.x / warpSize] = sum;
      __syncthreads();
      if (threadIdx.x < 64) sum = __shfl_xor(threadIdx.x, 1) + __popcll(__ballot(threadIdx.x < 5));
      __syncthreads();
      x[threadIdx.x] = threadIdx.x < 64 ? sum : sums[threadIdx.x % 2];)");
  EXPECT_EQ(module_->kernel(0).info().shared_bytes(), 8);
  const std::vector<int> x = Run(0, 128);
  for (int i = 0; i < 128; ++i) {
    EXPECT_EQ(x[i], i < 64 ? (i ^ 1) + 5 : 2016 + i % 2 * 4096) << i;
  }
}

TEST_F(HipTest, TheDoubleCompilesWhatUsersWrite) {
  const Sources sources({{"main.cu", R"(
      #include <cmath>
      #include <cstdint>
      #include <cuda_bf16.h>
      struct Pair { float a; double b; };
      template <int kThreads>
      __global__ void __launch_bounds__(kThreads * 2, 1)
      k(const __nv_bfloat16* __restrict__ x, Pair pair, uint8_t flag, float4* y) {
        alignas(16) __shared__ float tile[kThreads];
        tile[0] = std::sqrt(__bfloat162float(*x)) + exp(1) + INFINITY;
        __syncwarp();
        y->x = __shfl_sync(~0u, tile[flag], 0);
      })"}},
                        {"k<32>", "k<N>"}, {{"N", "8"}});
  const v1::Binary binary =
      sources.Compile(*OpenCompiler(v1::BACKEND_HIP), ListDevices(v1::BACKEND_HIP)[0].profile());
  EXPECT_EQ(binary.kernels(0).max_threads(), 64);
  EXPECT_EQ(binary.kernels(0).shared_bytes(), 128);
  EXPECT_EQ(binary.kernels(1).shared_bytes(), 32);
  EXPECT_THAT(binary.kernels(1).signature().argument_bytes(), ::testing::ElementsAre(8, 16, 1, 8));
}

TEST_F(HipTest, TheDoublesCompilerFailsAsTheRealOneDoes) {
  const auto failure = [&](const std::string& body) {
    return Thrown<CompileError>([&] { Prepare(body); });
  };
  EXPECT_THAT(failure("\noops;").what(), ::testing::StartsWith("main.hip:2:"));
  EXPECT_TRUE(failure("__shared__ int tile[20000]; *x = tile[n];").over_limit());
  EXPECT_TRUE(failure("volatile int table[70000]; *x = table[n];").over_limit());
  EXPECT_EXIT(Prepare("hip_double_crash_compiler"), KilledBySignal(SIGABRT), "LLVM ERROR");
}

}  // namespace
}  // namespace tuner
