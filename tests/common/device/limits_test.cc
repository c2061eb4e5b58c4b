#include "common/device/limits.h"

#include <random>

#include "common/device/chips.h"
#include "common/device/kernel_resources.h"
#include "common/device/profiles.h"
#include "tests/common/device/fixtures.h"

namespace tuner {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

v1::Launch Shape(const v1::Extent& grid, const v1::Extent& block, uint32_t shared_bytes = 0) {
  v1::Launch launch;
  *launch.mutable_grid() = grid;
  *launch.mutable_block() = block;
  launch.set_shared_bytes(shared_bytes);
  return launch;
}

v1::Launch Block(uint64_t threads, uint32_t shared_bytes = 0) {
  return Shape(MakeExtent(1), MakeExtent(threads), shared_bytes);
}

v1::CompiledKernel Using(uint32_t registers, uint32_t shared_bytes = 0) {
  v1::CompiledKernel kernel;
  kernel.set_registers(registers);
  kernel.set_shared_bytes(shared_bytes);
  return kernel;
}

std::string Fit(std::string_view target, const v1::Launch& launch,
                const v1::CompiledKernel& kernel = {}) {
  return FitError(BuiltInProfile(target), launch, kernel).value_or("fits");
}

TEST(FitTest, ChecksTheShape) {
  EXPECT_EQ(Fit("h100", Block(1024)), "fits");
  EXPECT_EQ(Fit("h100", Shape(MakeExtent(1), MakeExtent(64, 32))),
            "2048 threads in a block exceed the device's limit of 1024");
  EXPECT_THAT(Fit("h100", Shape(MakeExtent(1), MakeExtent(1, 1, 128))), HasSubstr("block's z"));
  EXPECT_EQ(Fit("mi300x", Shape(MakeExtent(1), MakeExtent(1, 1, 128))), "fits");
  EXPECT_THAT(Fit("mi300x", Shape(MakeExtent(1, 65536), MakeExtent(1))), HasSubstr("grid's y"));
  EXPECT_EQ(Fit("h100", Block(0)), "the block has 0 threads in x");
  EXPECT_EQ(Fit("h100", Shape(MakeExtent(1, 1, 0), MakeExtent(1))), "the grid has 0 blocks in z");
}

TEST(FitTest, HipCountsAGridsThreadsIn32Bits) {
  EXPECT_EQ(Fit("mi300x", Shape(MakeExtent((1 << 24) - 1), MakeExtent(256))), "fits");
  EXPECT_THAT(Fit("mi300x", Shape(MakeExtent(1 << 24), MakeExtent(256))), HasSubstr("HIP's limit"));
  EXPECT_EQ(Fit("h100", Shape(MakeExtent(1 << 24), MakeExtent(256))), "fits");
}

TEST(FitTest, AddsStaticAndDynamicSharedMemory) {
  EXPECT_EQ(Fit("mi50", Block(64, 32768), Using(8, 32768)), "fits");
  EXPECT_THAT(Fit("mi50", Block(64, 32769), Using(8, 32768)), HasSubstr("65537 bytes"));
  EXPECT_EQ(Fit("h100", Block(64, 227 << 10)), "fits");
  EXPECT_THAT(Fit("h100", Block(64), Using(8, 49153)), HasSubstr("static"));
}

TEST(FitTest, ChecksTheCompiledKernel) {
  EXPECT_EQ(Fit("h100", Block(1024), Using(64)), "fits");
  EXPECT_THAT(Fit("h100", Block(1024), Using(65)), HasSubstr("registers"));
  EXPECT_THAT(Fit("h100", Block(288), Using(200)), HasSubstr("registers"));
  EXPECT_EQ(Fit("mi210", Block(256), Using(512)), "fits");
  v1::CompiledKernel kernel;
  kernel.set_max_threads(128);
  EXPECT_THAT(Fit("mi50", Block(129), kernel), HasSubstr("the kernel's limit of 128"));
  kernel.set_scratch_bytes(131057);
  EXPECT_THAT(Fit("mi50", Block(128), kernel), HasSubstr("limit of 131056"));
}

TEST(FitTest, WhatIsUnknownIsNotEnforced) {
  EXPECT_EQ(
      FitError({}, Shape(MakeExtent(1ULL << 40), MakeExtent(4096), 1 << 30), Using(999, 1 << 30)),
      std::nullopt);
  EXPECT_EQ(Occupancy({}, Block(64), Using(32)), 0);
  EXPECT_EQ(Occupancy(BuiltInProfile("h100"), Block(64), {}), 0);
}

TEST(SignatureTest, ChecksTheCountAndEachSize) {
  v1::Launch launch;
  launch.add_arguments()->set_buffer("x");
  v1::CompiledKernel kernel;
  EXPECT_EQ(SignatureError(launch, kernel), std::nullopt);
  kernel.mutable_signature()->add_argument_bytes(8);
  kernel.mutable_signature()->add_argument_bytes(8);
  EXPECT_THAT(SignatureError(launch, kernel).value(), HasSubstr("takes 2 arguments"));
  launch.add_arguments()->set_value("1234");
  EXPECT_THAT(SignatureError(launch, kernel).value(), HasSubstr("argument 2"));
  kernel.mutable_signature()->set_argument_bytes(1, 4);
  EXPECT_EQ(SignatureError(launch, kernel), std::nullopt);
}

TEST(OccupancyTest, FollowsTheScarcestResource) {
  const v1::DeviceProfile h100 = BuiltInProfile("h100");
  EXPECT_EQ(Occupancy(h100, Block(256), Using(32)), 1);
  EXPECT_EQ(Occupancy(h100, Block(256), Using(33)), 0.75);
  EXPECT_EQ(Occupancy(h100, Block(32), Using(32)), 0.5);
  EXPECT_EQ(Occupancy(h100, Block(256, 113 << 10), Using(32)), 0.25);
  EXPECT_EQ(Occupancy(h100, Block(256, 114 << 10), Using(32)), 0.125);

  const v1::DeviceProfile mi50 = BuiltInProfile("mi50");
  EXPECT_EQ(Occupancy(mi50, Block(256), Using(24)), 1);
  EXPECT_EQ(Occupancy(mi50, Block(256), Using(128)), 0.2);
  EXPECT_EQ(Occupancy(mi50, Block(256), Using(24, 16384)), 0.4);
  v1::CompiledKernel scalar = Using(24);
  scalar.set_scalar_registers(96);
  EXPECT_EQ(Occupancy(mi50, Block(256), scalar), 0.8);
  EXPECT_EQ(Occupancy(BuiltInProfile("gfx1100"), Block(128), Using(97)), 0.75);
}

TEST(OccupancyTest, WhateverFitsIsResident) {
  std::mt19937 random(1);
  for (const Chip& chip : Chips()) {
    const v1::DeviceProfile device = BuiltInProfile(chip.arch);
    for (int i = 0; i < 500; ++i) {
      const v1::Launch launch = Block(1 + random() % 1024, random() % device.max_shared_bytes());
      const v1::CompiledKernel kernel = Using(1 + random() % 255, random() % 8192);
      const double occupancy = Occupancy(device, launch, kernel);
      ASSERT_EQ(occupancy > 0, !FitError(device, launch, kernel)) << chip.arch;
      ASSERT_LE(occupancy, 1);
    }
  }
}

TEST(ProfileTest, KnowsChipsAndProductsInAnyCase) {
  EXPECT_EQ(BuiltInProfile("MI300X").compute_units(), 304);
  EXPECT_EQ(BuiltInProfile("mi308x").compute_units(), 80);
  EXPECT_EQ(BuiltInProfile("mi308x").arch(), "gfx942");
  EXPECT_EQ(BuiltInProfile("GFX90A:xnack-").arch(), "gfx90a:xnack-");
  EXPECT_EQ(BuiltInProfile("sm_90a").backend(), v1::BACKEND_CUDA);
  EXPECT_EQ(BuiltInProfile("gfx1201-wave64").wave_size(), 64);
  EXPECT_EQ(BuiltInProfile("mi50-opencl").max_threads_per_block(), 256);
  EXPECT_EQ(BuiltInProfile("Mali-G52").backend(), v1::BACKEND_OPENCL);
  EXPECT_THROW(BuiltInProfile("gfx906-wave32"), InputError);
  EXPECT_THROW(BuiltInProfile("h100-wave64"), InputError);
  EXPECT_THROW(BuiltInProfile("gfx90a:turbo+"), InputError);
  EXPECT_THAT(Thrown<InputError>([] { BuiltInProfile("mi301"); }).what(),
              AllOf(HasSubstr("'mi301'"), HasSubstr("mi300x"), HasSubstr("gfx1201")));
}

TEST(AmdKernelsTest, AnObjectWithoutMetadataIsACompileError) {
  EXPECT_THROW(ReadAmdKernels(""), CompileError);
  EXPECT_THROW(ReadAmdKernels("\177ELF and no more"), CompileError);
  EXPECT_THROW(ReadAmdKernels(ReadFile(HipDouble(6).at("TUNER_HIP_LIBRARY"))), CompileError);
}

}  // namespace
}  // namespace tuner
