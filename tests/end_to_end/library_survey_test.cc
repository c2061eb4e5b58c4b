// Which of the vendor's libraries a worker finds, and what its children then load.

#include <gmock/gmock.h>

#include "tests/support/sandbox.h"

namespace tuner::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

const fs::path kDoubles = TUNER_BINARY_DIR "/tests/library_doubles";

std::string DescribeWorker(const Sandbox& sandbox, const Words& options) {
  const auto server = sandbox.StartServer();
  const auto worker = sandbox.StartWorker(options);
  return sandbox.Tunectl({"workers", "--json"}).out;
}

TEST(LibrarySurvey, FindsNoneBesideARuntimeThatHasNone) {
  EXPECT_THAT(DescribeWorker(Sandbox(), {}), AllOf(HasSubstr("gfx90a"), Not(HasSubstr("blas"))));
}

TEST(LibrarySurvey, FindsAllInAFolderOrOneInAFile) {
  EXPECT_THAT(
      DescribeWorker(Sandbox(), {"--library", kDoubles}),
      AllOf(HasSubstr("0.12.1-d0b1e000"), HasSubstr("4.4.0.d0b1e000"), HasSubstr("miopen")));
  EXPECT_THAT(DescribeWorker(Sandbox(), {"--library", kDoubles / "librocblas.so"}),
              AllOf(HasSubstr("rocblas"), Not(HasSubstr("hipblaslt"))));
}

TEST(LibrarySurvey, TunesWithPyTorchsBuildAndTheRuntimeThatComesWithIt) {
  Sandbox sandbox;
  const fs::path lib = sandbox.path() / "site packages/torch/lib";
  fs::create_directories(lib);
  fs::copy(kDoubles / "libhipblaslt.so", lib);
  fs::copy(TUNER_BINARY_DIR "/tests/hip_double/libamdhip64.so", lib);
  sandbox.Set("TUNER_HIP_LIBRARY", "absent.so");
  const Result result =
      sandbox.Tune(sandbox.Write("g.yaml", "- {M: 8, N: 8, K: 8, rowMajorA: T, rowMajorB: N}\n"),
                   {"--library", "site packages/torch/", "--trials", "2"});
  ASSERT_EQ(result.status, 0) << result;
  EXPECT_EQ(result.Object()["tasks"][0]["baseline"]["name"], "hipblaslt");
}

TEST(LibrarySurvey, RefusesABuildThatIsNotThereOrDoesNotLoad) {
  const Sandbox sandbox;
  sandbox.Write("empty/notes.txt", "");
  sandbox.Write("broken/libhipblaslt.so.1", "not a library");
  for (const auto& [path, cause] : {std::pair("absent", "No such file"),
                                    {"empty", "holds none of"},
                                    {"empty/notes.txt", "is named like none of"},
                                    {"broken", "cannot load hipblaslt"}}) {
    const Result result =
        sandbox.Start({"tuner-worker", "--server", sandbox.address(), "--library", path})->Wait();
    EXPECT_EQ(result.status, 2) << result;
    EXPECT_THAT(result.err, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace tuner::test
