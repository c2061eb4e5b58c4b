#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

namespace tuner {

// A real of eight bits. The FNUZ kinds spend the bits of -0 on their only NaN. Of the others, E5M2
// follows IEEE 754, and E4M3 has one NaN of each sign and no infinity.
template <int kMantissaBits, bool kFnuz>
class Float8 {
 public:
  Float8() = default;

  // Rounds to nearest, with ties to even. What is too large becomes infinity, or else NaN.
  explicit Float8(double value) {
    const double size = std::abs(value);
    int code = 0;
    while (code <= kLargest) {
      const double middle = (Size(code) + Size(code + 1)) / 2;
      if (size < middle || (size == middle && code % 2 == 0)) break;
      ++code;
    }
    if (std::isnan(value) || (code > kLargest && !kHasInfinity)) {
      bits_ = kFnuz ? kSign : kSign - 1;
    } else {
      bits_ = code | (std::signbit(value) && (code != 0 || !kFnuz) ? kSign : 0);
    }
  }

  explicit operator double() const {
    const int code = bits_ & (kSign - 1);
    const double sign = (bits_ & kSign) != 0 ? -1 : 1;
    if (kHasInfinity && code == kLargest + 1) return sign * std::numeric_limits<double>::infinity();
    if (code > kLargest || (kFnuz && bits_ == kSign)) return std::nan("");
    return sign * Size(code);
  }

 private:
  static constexpr int kSign = 0x80;
  static constexpr bool kHasInfinity = kMantissaBits == 2 && !kFnuz;
  static constexpr int kLargest = kFnuz ? 0x7f : kHasInfinity ? 0x7b : 0x7e;
  static constexpr int kBias = (1 << (6 - kMantissaBits)) - (kFnuz ? 0 : 1);

  static double Size(int code) {
    constexpr int kOne = 1 << kMantissaBits;
    if (code < kOne) return std::ldexp(code, 1 - kBias - kMantissaBits);
    return std::ldexp(kOne + code % kOne, code / kOne - kBias - kMantissaBits);
  }

  uint8_t bits_ = 0;
};

}  // namespace tuner
