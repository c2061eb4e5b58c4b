// What every Device promises, on PoCL and on the double of each version of ROCm.

#include <numeric>

#include "tests/common/device/fixtures.h"

namespace tuner {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Kind = DeviceError::Kind;

constexpr const char* kKernels = R"(
    KERNEL(64) add(GLOBAL int* x, int amount) { x[BLOCK_X * 64 + THREAD] += amount; }

    KERNEL(64) reverse_and_sum(GLOBAL int* x, GLOBAL int* sum) {
      SHARED int tile[64];
      GLOBAL int* mine = x + ((BLOCK_Z * 2 + BLOCK_Y) * BLOCKS_X + BLOCK_X) * 64 + THREAD;
      tile[THREAD] = *mine;
      BARRIER();
      *mine = tile[63 - THREAD];
      ATOMIC_ADD(sum, *mine);
    }

    KERNEL(1) spin(GLOBAL u32* x, int rounds) {
      for (int i = 0; i < rounds; ++i) *x = *x * *x + i;
    })";

// 0 stands for OpenCL.
class DeviceTest : public ::testing::TestWithParam<int> {
 protected:
  bool is_opencl() const { return GetParam() == 0; }

  v1::Binary Compile(const Sources& sources) {
    return sources.Compile(*OpenCompiler(backend_), device_->info().profile());
  }
  Kernel& Load(const Sources& sources) {
    return modules_.emplace_back(device_->Load(Compile(sources)))->kernel(0);
  }
  Kernel& Load(const std::string& name) { return Load({{{"main.c", kKernels}}, {name}}); }

  std::unique_ptr<Memory> Upload(const std::vector<int>& values) {
    std::unique_ptr<Memory> memory = device_->Allocate(values.size() * sizeof(int));
    device_->Write(*memory, 0, Bytes(values));
    return memory;
  }
  std::vector<int> Download(const Memory& memory) { return ReadAll<int>(*device_, memory); }

  void Launch(Kernel& kernel, const LaunchShape& shape, const std::vector<KernelArgument>& given) {
    device_->Launch(kernel, shape, given);
  }
  void Add(Kernel& add, const Memory& x, int amount) {
    Launch(add, {MakeExtent(x.size() / 256), MakeExtent(64)}, {&x, Bytes<int>({amount})});
  }

  ChildEnvironment environment_{HipDouble(GetParam())};
  const v1::Backend backend_ = is_opencl() ? v1::BACKEND_OPENCL : v1::BACKEND_HIP;
  const std::unique_ptr<Device> device_ = OpenDevice(backend_, 0);
  std::vector<std::unique_ptr<LoadedModule>> modules_;
};

TEST_P(DeviceTest, ListsWhatItOpens) {
  const std::vector<v1::DeviceInfo> devices = ListDevices(backend_);
  const v1::DeviceInfo& listed = devices.at(0);
  EXPECT_EQ(listed.id(), is_opencl() ? "opencl:0" : "hip:0");
  EXPECT_EQ(listed.profile().DebugString(), device_->info().profile().DebugString());
  EXPECT_EQ(listed.physical_id(), device_->info().physical_id());
  EXPECT_THAT(listed.toolchain(),
              HasSubstr(is_opencl() ? "OpenCL" : fmt::format("HIP {}.", GetParam())));
  EXPECT_GE(listed.profile().max_threads_per_block(), 256);
  EXPECT_THROW(OpenDevice(backend_, static_cast<int>(devices.size())), InputError);
}

TEST_P(DeviceTest, SlicesShareTheirParentsBytes) {
  Kernel& add = Load("add");
  const auto whole = Upload(std::vector<int>(4096, 1));
  const auto half = whole->Slice(8192, 8192);
  const auto part = half->Slice(4096, 256);
  Add(add, *part, 6);
  device_->Copy(*whole->Slice(4096, 4096), *part);
  device_->Write(*half, 8, Bytes<int>({9}));

  std::vector<int> expected(4096, 1);
  std::fill_n(&expected[1024], 64, 7);
  std::fill_n(&expected[3072], 64, 7);
  expected[2050] = 9;
  EXPECT_EQ(Download(*whole), expected);
  EXPECT_THAT(Download(*part), Each(7));
  EXPECT_THROW(half->Slice(4096, 4097), Error);
  EXPECT_THROW(device_->Read(*part, 1, 256), Error);
  EXPECT_THROW(device_->Copy(*part, *half), Error);
}

TEST_P(DeviceTest, RunsBarriersAndAtomicsOverAGrid) {
  std::vector<int> values(3 * 2 * 2 * 64);
  std::iota(values.begin(), values.end(), 0);
  const auto x = Upload(values);
  const auto sum = Upload({0});
  Launch(Load("reverse_and_sum"), {MakeExtent(3, 2, 2), MakeExtent(64)}, {x.get(), sum.get()});
  EXPECT_THAT(Download(*sum), ElementsAre(std::accumulate(values.begin(), values.end(), 0)));
  for (auto block = values.begin(); block != values.end(); block += 64) {
    std::reverse(block, block + 64);
  }
  EXPECT_EQ(Download(*x), values);
}

TEST_P(DeviceTest, GivesDynamicSharedMemoryToAnyBlockSize) {
  Kernel& rotate = Load({{is_opencl() ? std::pair("main.cl", R"(
      kernel void rotate_left(global T* x, local T* tile) {
        tile[get_local_id(0)] = x[get_local_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        x[get_local_id(0)] = tile[(get_local_id(0) + N) % get_local_size(0)];
      })")
                                      : std::pair("main.hip", R"(
      __global__ void rotate_left(T* x) {
        extern __shared__ T tile[];
        tile[threadIdx.x] = x[threadIdx.x];
        __syncthreads();
        x[threadIdx.x] = tile[(threadIdx.x + N) % blockDim.x];
      })")},
                         {"rotate_left"},
                         {{"T", "int"}, {"N", "1"}}});
  const auto x = Upload({1, 2, 3, 4});
  Launch(rotate, {MakeExtent(1), MakeExtent(4), 16}, {x.get()});
  Launch(rotate, {MakeExtent(1), MakeExtent(3), 12}, {x.get()});
  EXPECT_THAT(Download(*x), ElementsAre(3, 4, 2, 1));
}

TEST_P(DeviceTest, RecordingRunsNothingAndEachReplayRunsAll) {
  Kernel& add = Load("add");
  const auto x = Upload(std::vector<int>(64, 0));
  const auto copy = Upload(std::vector<int>(64, 0));
  int calls = 0;
  const auto inner = device_->Record([&] {
    ++calls;
    Add(add, *x, 1);
    Add(add, *x, 10);
    device_->Copy(*copy, *x);
  });
  EXPECT_THAT(Download(*x), Each(0));
  inner();
  inner();
  EXPECT_THAT(Download(*copy), Each(22));
  EXPECT_EQ(calls, GetParam() >= 7 ? 1 : 2);

  device_->Record([&] { inner(), inner(); })();
  EXPECT_THAT(Download(*copy), Each(44));
}

TEST_P(DeviceTest, ReturnsOneTimeForEachInterval) {
  Kernel& spin = Load("spin");
  const auto x = Upload({3});
  const auto work = [&] {
    Launch(spin, {MakeExtent(1), MakeExtent(1)}, {x.get(), Bytes<int>({100000})});
  };
  for (int round = 0; round < 2; ++round) {
    device_->Time(work);
    device_->Time([&] { work(), work(); });
    EXPECT_THAT(device_->TakeTimes(), ElementsAre(::testing::Gt(0), ::testing::Gt(0)));
  }
  EXPECT_THAT(device_->TakeTimes(), ElementsAre());
}

TEST_P(DeviceTest, StaysUsableAfterEveryRefusal) {
  v1::Binary binary = Compile({{{"main.c", kKernels}}, {"add"}});
  const auto module = device_->Load(binary);
  Kernel& add = module->kernel(0);
  EXPECT_EQ(add.info().max_threads(), 64);
  const auto x = Upload(std::vector<int>(128, 0));
  const auto kind = [](const auto& action) { return Thrown<DeviceError>(action).kind(); };
  const auto too_wide = [&] {
    Launch(add, {MakeExtent(1), MakeExtent(128)}, {x.get(), Bytes<int>({1})});
  };

  EXPECT_EQ(kind(too_wide), Kind::kRefused);
  EXPECT_EQ(kind([&] { device_->Time(device_->Record(too_wide)); }), Kind::kRefused);
  EXPECT_EQ(kind([&] { Launch(add, {MakeExtent(1), MakeExtent(64)}, {x.get()}); }), Kind::kBadCode);
  EXPECT_EQ(kind([&] { device_->Allocate(size_t{1} << 50); }), Kind::kOutOfMemory);
  binary.mutable_kernels(0)->set_symbol("absent");
  EXPECT_EQ(kind([&] { device_->Load(binary); }), Kind::kBadCode);
  binary.set_code(std::string(256, 'x'));
  EXPECT_EQ(kind([&] { device_->Load(binary); }), Kind::kBadCode);

  Add(add, *x, 5);
  EXPECT_THAT(Download(*x), Each(5));
  EXPECT_THAT(device_->TakeTimes(), ElementsAre());
}

TEST_P(DeviceTest, OneBinaryLoadsTwiceAndLeavesNoFiles) {
  const v1::Binary binary = Compile({{{"main.c", kKernels}}, {"add"}});
  const auto x = Upload(std::vector<int>(64, 0));
  auto first = device_->Load(binary);
  auto second = device_->Load(binary);
  first.reset();
  Add(second->kernel(0), *x, 2);
  second.reset();
  Add(device_->Load(binary)->kernel(0), *x, 3);
  EXPECT_THAT(Download(*x), Each(5));
  for (const auto& entry : fs::recursive_directory_iterator(environment_.scratch())) {
    EXPECT_FALSE(entry.is_regular_file()) << entry.path();
  }
}

INSTANTIATE_TEST_SUITE_P(, DeviceTest, ::testing::Values(0, 5, 6, 7), [](const auto& info) {
  return info.param == 0 ? "pocl" : fmt::format("rocm{}_double", info.param);
});

}  // namespace
}  // namespace tuner
