// What is particular to OpenCL, on PoCL.

#include <csignal>

#include "tests/common/device/fixtures.h"

namespace tuner {
namespace {

using ::testing::HasSubstr;
using ::testing::KilledBySignal;
using ::testing::Not;

class OpenClTest : public ::testing::Test {
 protected:
  v1::Binary Compile(const Sources& sources) {
    return sources.Compile(*OpenCompiler(v1::BACKEND_OPENCL),
                           ListDevices(v1::BACKEND_OPENCL).at(0).profile());
  }

  // Runs one thread of the kernel on a buffer that holds 7, and `value`.
  static int Run(const v1::Binary& binary, int value, const std::function<void()>& loaded = {}) {
    const auto device = OpenDevice(v1::BACKEND_OPENCL, 0);
    const auto module = device->Load(binary);
    const auto x = device->Allocate(sizeof(int));
    device->Write(*x, 0, Bytes<int>({7}));
    if (loaded) loaded();
    device->Launch(module->kernel(0), {MakeExtent(1), MakeExtent(1)},
                   std::vector<KernelArgument>{x.get(), Bytes<int>({value})});
    const int result = ReadAll<int>(*device, *x)[0];
    if (loaded) loaded();
    return result;
  }

  ChildEnvironment environment_;
};

TEST_F(OpenClTest, FindsNestedIncludesAndTakesOptions) {
  Sources sources({{"src/main.cl",
                    "\xEF\xBB\xBF#include \"detail/a.h\"\r\n#include <c.h>\r\n"
                    "kernel void k(global T* x, T n) { *x = N + B + C + D + n; }\r\n"},
                   {"src/detail/a.h", "#include \"../b.h\"\r\n"},
                   {"src/b.h", "#define B 20"},
                   {"my include/c.h", "#define C 300\n"}},
                  {"k"}, {{"T", "int"}, {"N", "1"}});
  sources.module.mutable_source()->add_include_directories("my include");
  sources.module.mutable_source()->add_options("-DD=4000");
  EXPECT_EQ(Run(Compile(sources), 50000), 54321);
}

TEST_F(OpenClTest, ErrorsNameTheUsersFileOrTheMissingKernel) {
  const CompileError error = Thrown<CompileError>([&] {
    Compile({{{"src/main.cl", "\nkernel void k() { oops; }"}}, {"k"}});
  });
  EXPECT_THAT(error.what(), HasSubstr("src/main.cl:2:"));
  EXPECT_THAT(error.what(), Not(HasSubstr(environment_.scratch())));
  EXPECT_STREQ(Thrown<CompileError>([&] {
                 Compile({{{"main.cl", "kernel void k() {}"}}, {"blur"}});
               }).what(),
               "main.cl has no kernel named blur; it has k");
}

TEST_F(OpenClTest, ReportsLocalMemoryAndTellsAValueFromABuffer) {
  const v1::Binary binary = Compile({{{"main.cl", R"(
      kernel void k(global int* x, global int* y) {
        local int tile[100];
        tile[*x] = 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        *x = tile[*y];
      })"}},
                                     {"k"}});
  EXPECT_EQ(binary.kernels(0).shared_bytes(), 400);
  const DeviceError error = Thrown<DeviceError>([&] { Run(binary, 1); });
  EXPECT_EQ(error.kind(), DeviceError::Kind::kBadCode);
  EXPECT_THAT(error.what(), HasSubstr("argument 2 of kernel k takes a buffer"));
}

TEST_F(OpenClTest, ALaunchGeneratesNoCode) {
  for (const auto& file : {std::pair("any.cl", "kernel void k(global int* x, int n) { *x = n; }"),
                           std::pair("fixed.c", "KERNEL(1) k(GLOBAL int* x, int n) { *x = n; }")}) {
    std::vector<long> files;
    Run(Compile({{file}, {"k"}}), 1, [&] {
      files.push_back(std::distance(fs::recursive_directory_iterator(environment_.scratch()), {}));
    });
    EXPECT_EQ(files.at(0), files.at(1)) << file.first;
  }
}

TEST_F(OpenClTest, FaultsEndTheProcess) {
  const auto run = [&](int value) {
    Run(Compile({{{"main.cl", "kernel void k(global int* x, int n) { x[(long)n << 44] /= n; }"}},
                 {"k"}}),
        value);
  };
  EXPECT_EXIT(run(0), KilledBySignal(SIGFPE), "");
  EXPECT_EXIT(run(8), KilledBySignal(SIGSEGV), "");
}

}  // namespace
}  // namespace tuner
