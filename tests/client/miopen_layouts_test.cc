#include <gmock/gmock.h>

#include <optional>
#include <string>

#include "client/formats/miopen_log.h"

namespace tuner {
namespace {

constexpr auto kNchw = v1::Convolution::LAYOUT_NCHW;
constexpr auto kNhwc = v1::Convolution::LAYOUT_NHWC;

v1::Convolution Read(const std::string& command,
                     std::optional<v1::Convolution::Layout> layout = std::nullopt) {
  return ParseMiopenLog("MIOpenDriver " + command + " -F 1\n", "log", layout)
      .value_or(v1::JobSpec())
      .work(0)
      .convolution();
}

TEST(MiopenLayouts, TheVerbGivesTheType) {
  EXPECT_EQ(Read("conv").type(), v1::DATA_TYPE_F32);
  EXPECT_EQ(Read("convfp16").type(), v1::DATA_TYPE_F16);
  EXPECT_EQ(Read("convbfp16 -c 8 -g 4").type(), v1::DATA_TYPE_BF16);
  EXPECT_EQ(Read("convbfp16 -c 8 -g 4").groups(), 4);
}

TEST(MiopenLayouts, FlagsThatNewerReleasesLogAreKnown) {
  EXPECT_EQ(Read("conv -n 7 -F 1 -t 1 -M 1 -S 85").batch(), 7);
}

TEST(MiopenLayouts, TheLoggedLayoutIsTunedUnlessAnotherIsDesired) {
  EXPECT_EQ(Read("conv").layout(), kNchw);
  EXPECT_EQ(Read("conv -I NHWC -f NHWC -O NHWC").layout(), kNhwc);
  EXPECT_EQ(Read("conv", kNhwc).layout(), kNhwc);
  EXPECT_EQ(Read("conv -I NHWC -O NHWC", kNchw).layout(), kNchw);
}

TEST(MiopenLayouts, ATensorThatLiesAlikeInBothHasNoSay) {
  EXPECT_EQ(Read("conv -y 1 -x 1 -I NHWC -O NHWC").layout(), kNhwc);
  EXPECT_EQ(Read("conv -c 32 -g 32 -I NHWC -O NHWC").layout(), kNhwc);
  EXPECT_EQ(Read("conv -H 3 -W 3 -I NHWC -f NHWC").layout(), kNhwc);
  EXPECT_EQ(Read("conv -c 1 -I NHWC").layout(), kNchw);
  EXPECT_ANY_THROW(Read("conv -I NHWC -O NHWC"));
}

}  // namespace
}  // namespace tuner
