#include "common/data/elements.h"

#include <gtest/gtest.h>

#include <cmath>

#include "common/base/error.h"
#include "common/base/text.h"

namespace tuner {
namespace {

TEST(Elements, EveryFiniteNarrowRealSurvivesARoundTrip) {
  for (const v1::DataType type : {v1::DATA_TYPE_F16, v1::DATA_TYPE_BF16}) {
    for (uint32_t bits = 0; bits <= 0xffff; ++bits) {
      const std::string bytes = BytesOf(static_cast<uint16_t>(bits));
      const double value = DecodeElement(type, bytes);
      if (std::isnan(value)) continue;
      ASSERT_EQ(EncodeElement(type, value), bytes) << bits;
    }
  }
  EXPECT_EQ(EncodeElement(v1::DATA_TYPE_F16, 1.0), BytesOf(uint16_t{0x3c00}));
  EXPECT_EQ(EncodeElement(v1::DATA_TYPE_BF16, 1.0), BytesOf(uint16_t{0x3f80}));
}

TEST(Elements, Fp8HasItsStandardsValuesAndRoundsToEven) {
  const struct {
    v1::DataType type;
    uint8_t one, nan;
    double largest, smallest;
  } kinds[] = {{v1::DATA_TYPE_F8_E4M3, 0x38, 0x7f, 448, 0x1p-9},
               {v1::DATA_TYPE_F8_E5M2, 0x3c, 0x7f, 57344, 0x1p-16},
               {v1::DATA_TYPE_F8_E4M3_FNUZ, 0x40, 0x80, 240, 0x1p-10},
               {v1::DATA_TYPE_F8_E5M2_FNUZ, 0x40, 0x80, 57344, 0x1p-17}};
  for (const auto& [type, one, nan, largest, smallest] : kinds) {
    EXPECT_EQ(EncodeElement(type, 1.0), BytesOf(one));
    EXPECT_EQ(EncodeElement(type, std::nan("")), BytesOf(nan));
    EXPECT_EQ(DecodeElement(type, "\1"), smallest);
    EXPECT_EQ(DecodeElement(type, EncodeElement(type, -largest)), -largest);
    EXPECT_THROW(EncodeElement(type, largest * 1.1), InputError);
    EXPECT_EQ(DecodeElement(type, EncodeElement(type, 1.5 * smallest)), 2 * smallest);
    EXPECT_EQ(DecodeElement(type, EncodeElement(type, 2.5 * smallest)), 2 * smallest);
    for (int bits = 0; bits < 256; ++bits) {
      const std::string bytes = BytesOf(static_cast<uint8_t>(bits));
      const double value = DecodeElement(type, bytes);
      EXPECT_TRUE(std::isnan(value) || EncodeElement(type, value) == bytes) << bits;
    }
  }
}

TEST(Elements, ANumberThatDoesNotFitIsRefused) {
  EXPECT_THROW(EncodeElement(v1::DATA_TYPE_F16, 70000.0), InputError);
  EXPECT_THROW(EncodeElement(v1::DATA_TYPE_I32, 0.5), InputError);
  EXPECT_THROW(EncodeElement(v1::DATA_TYPE_I32, int64_t{1} << 31), InputError);
  EXPECT_THROW(EncodeElement(v1::DATA_TYPE_U64, int64_t{-1}), InputError);
  EXPECT_THROW(EncodeElement(v1::DATA_TYPE_BOOL, int64_t{2}), InputError);
  const int64_t odd = (int64_t{1} << 60) + 1;
  EXPECT_EQ(EncodeElement(v1::DATA_TYPE_I64, odd), BytesOf(odd));
}

TEST(Excerpt, KeepsBothEndsOfALongLogAsValidUtf8) {
  const std::string excerpt = Excerpt("\n first \xff" + std::string(100'000, 'x') + " last é\n");
  EXPECT_TRUE(excerpt.starts_with("first x"));
  EXPECT_TRUE(excerpt.ends_with("x last é"));
  EXPECT_LT(excerpt.size(), 5000);
}

}  // namespace
}  // namespace tuner
