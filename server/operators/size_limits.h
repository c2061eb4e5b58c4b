// The limits that the operators share. The checks throw InputError.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "common/base/error.h"

namespace tuner {

// The kernels keep coordinates and the reduction's index in 32 bits, with room for padding.
inline constexpr int kSizeBits = 30;
// With more rows in all, a grid's threads might not fit in 32 bits.
inline constexpr int kRowBits = 32;
inline constexpr int kTensorBits = 33;

inline void CheckSize(std::string_view what, int64_t size, int64_t least = 1,
                      int bits = kSizeBits) {
  if (size < least || size > int64_t{1} << bits) {
    throw InputError("the {} must be from {} to 2^{}, not {}", what, least, bits, size);
  }
}

inline void CheckProduct(std::string_view what, std::initializer_list<int64_t> factors, int bits) {
  double product = 1;
  for (const int64_t factor : factors) product *= static_cast<double>(factor);
  if (product > static_cast<double>(int64_t{1} << bits)) {
    throw InputError("{} would be {:.0f}, and the limit is 2^{}", what, product, bits);
  }
}

}  // namespace tuner
