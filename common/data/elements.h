#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "tuner/v1/program.pb.h"

namespace tuner {

// The most that one file of a job may hold.
inline constexpr uint64_t kMaxBlobBytes = uint64_t{2} << 30;

size_t SizeOf(v1::DataType type);
bool IsReal(v1::DataType type);
inline uint64_t SizeOf(const v1::Buffer& buffer) { return buffer.count() * SizeOf(buffer.type()); }

// The bytes of one element. Reals are rounded to nearest. Throws InputError for a number that the
// type cannot hold: out of its range, or with a fraction for an integer type.
std::string EncodeElement(v1::DataType type, int64_t value);
std::string EncodeElement(v1::DataType type, double value);

// Element `index` of `bytes`.
double DecodeElement(v1::DataType type, std::string_view bytes, size_t index = 0);

// The bytes of a value, as a kernel takes it.
template <typename T>
std::string BytesOf(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

v1::Extent MakeExtent(uint64_t x, uint64_t y = 1, uint64_t z = 1);

}  // namespace tuner
