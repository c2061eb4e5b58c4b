#include "tests/common/device/fixtures.h"

namespace tuner {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

TEST(LibraryTest, ABadPathNamesTheFileAndTheRemedy) {
  const std::pair<const char*, std::function<void()>> loads[] = {
      {"TUNER_HIP_LIBRARY", [] { ListDevices(v1::BACKEND_HIP); }},
      {"TUNER_CUDA_LIBRARY", [] { OpenDevice(v1::BACKEND_CUDA, 0); }},
      {"TUNER_OPENCL_LIBRARY", [] { ListDevices(v1::BACKEND_OPENCL); }},
      {"TUNER_HIPRTC_LIBRARY", [] { OpenCompiler(v1::BACKEND_HIP); }},
      {"TUNER_NVRTC_LIBRARY", [] { OpenCompiler(v1::BACKEND_CUDA); }}};
  for (const auto& [variable, load] : loads) {
    ChildEnvironment environment;
    environment.Set(variable, "/absent/library.so");
    EXPECT_THAT(Thrown<Error>(load).what(),
                AllOf(HasSubstr("/absent/library.so"), HasSubstr("Install"), HasSubstr(variable)));
    environment.Set(variable, "libm.so.6");
    EXPECT_THAT(Thrown<Error>(load).what(), AllOf(HasSubstr(" lacks "), HasSubstr(variable)));
  }
}

TEST(LibraryTest, RocmPathComesBeforeTheSystemsLibrary) {
  ChildEnvironment environment(Variables{{"HIP_DOUBLE_NAME", "under ROCM_PATH"}});
  environment.Set("ROCM_PATH", environment.scratch());
  fs::create_directory(environment.scratch() / "lib");
  fs::create_symlink(HipDouble(6).at("TUNER_HIP_LIBRARY"),
                     environment.scratch() / "lib/libamdhip64.so.6");
  EXPECT_EQ(OpenDevice(v1::BACKEND_HIP, 0)->info().profile().name(), "under ROCM_PATH");
}

TEST(LibraryTest, OpeningADeviceDoesNotLoadTheCompiler) {
  ChildEnvironment environment(HipDouble(6));
  environment.Set("TUNER_HIPRTC_LIBRARY", "/absent/library.so");
  EXPECT_NO_THROW(OpenDevice(v1::BACKEND_HIP, 0));
  EXPECT_THROW(ListDevices(v1::BACKEND_HIP), Error);
}

TEST(LibraryTest, TheRealHipRuntimeHasEverySymbolAndMayFindNoDevice) {
  const ChildEnvironment environment;
  const std::vector<v1::DeviceInfo> devices = ListDevices(v1::BACKEND_HIP);
  if (!fs::exists("/dev/kfd")) {
    EXPECT_THAT(devices, IsEmpty());
  }
}

TEST(LibraryTest, OpenClWithOnlyABrokenDriverHasNoDevices) {
  ChildEnvironment environment;
  WriteFile(environment.scratch() / "broken.icd", "/absent/driver.so\n");
  environment.Set("OCL_ICD_VENDORS", environment.scratch());
  EXPECT_THAT(ListDevices(v1::BACKEND_OPENCL), IsEmpty());
  EXPECT_THROW(OpenDevice(v1::BACKEND_OPENCL, 0), InputError);
}

}  // namespace
}  // namespace tuner
