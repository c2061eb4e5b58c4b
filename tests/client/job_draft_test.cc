#include "client/formats/job_draft.h"

#include <gmock/gmock.h>

namespace tuner {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;

std::string DraftOf(std::string_view source) {
  const Outline outline = ReadOutline(source);
  return DraftJob("kernel", outline.kernels.at(0), outline);
}

TEST(JobDraft, TunesOnlyTheMacrosThatNeedAValue) {
  const Outline outline = ReadOutline(R"(
#define WIDTH block_size_x * 2
#if defined(DEBUG_ALL) || use_cache == 1
#endif
#ifdef VERBOSE
#endif
__global__ void k(float* OUT) {
  const char quote = '"';
  #pragma unroll loop_unroll_factor_i
  for (int i = 0; i < WIDTH; ++i) OUT[i] = SCALE;
})");
  EXPECT_THAT(outline.open_macros, ElementsAre(Key("SCALE"), Key("block_size_x"),
                                               Key("loop_unroll_factor_i"), Key("use_cache")));
}

TEST(JobDraft, ChoosesTheCompilerAndSizesThatFitADevice) {
  EXPECT_THAT(DraftOf("#include <limits>\n__global__ void k(float* y, int elements) {}"),
              AllOf(HasSubstr("\n  compiler: hipcc"), testing::Not(HasSubstr("elements: elem"))));
  EXPECT_THAT(DraftOf("__kernel void k(int m, int n, int k, int ld, int offset, __global float* y) "
                      "{ y[0] = BLOCK_M + BLOCK_N + BLOCK_Y; }"),
              AllOf(HasSubstr("language: opencl"), HasSubstr("elements: m * n * k\n"),
                    HasSubstr("block: [BLOCK_M, BLOCK_Y]")));
}

}  // namespace
}  // namespace tuner
