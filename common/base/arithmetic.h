#pragma once

#include <cstdint>

namespace tuner {

// Of an `a` that is not negative and a positive `b`.
inline int64_t CeilDiv(int64_t a, int64_t b) { return (a + b - 1) / b; }

}  // namespace tuner
