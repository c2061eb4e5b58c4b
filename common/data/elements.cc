#include "common/data/elements.h"

#include <Eigen/Core>
#include <cmath>
#include <cstring>
#include <limits>

#include "common/base/error.h"
#include "common/data/float8.h"
#include "common/data/names.h"

namespace tuner {
namespace {

// Calls `function` with a value of the C++ type that `type` names.
template <typename Function>
auto WithType(v1::DataType type, Function function) {
  switch (type) {
    case v1::DATA_TYPE_F16:
      return function(Eigen::half{});
    case v1::DATA_TYPE_BF16:
      return function(Eigen::bfloat16{});
    case v1::DATA_TYPE_F32:
      return function(float{});
    case v1::DATA_TYPE_F64:
      return function(double{});
    case v1::DATA_TYPE_F8_E4M3:
      return function(Float8<3, false>{});
    case v1::DATA_TYPE_F8_E5M2:
      return function(Float8<2, false>{});
    case v1::DATA_TYPE_F8_E4M3_FNUZ:
      return function(Float8<3, true>{});
    case v1::DATA_TYPE_F8_E5M2_FNUZ:
      return function(Float8<2, true>{});
    case v1::DATA_TYPE_I8:
      return function(int8_t{});
    case v1::DATA_TYPE_I16:
      return function(int16_t{});
    case v1::DATA_TYPE_I32:
      return function(int32_t{});
    case v1::DATA_TYPE_I64:
      return function(int64_t{});
    case v1::DATA_TYPE_U8:
    case v1::DATA_TYPE_BOOL:
      return function(uint8_t{});
    case v1::DATA_TYPE_U16:
      return function(uint16_t{});
    case v1::DATA_TYPE_U32:
      return function(uint32_t{});
    case v1::DATA_TYPE_U64:
      return function(uint64_t{});
    default:
      throw InputError("unknown data type {}", static_cast<int>(type));
  }
}

// A long double holds every int64_t and every double exactly.
std::string Encode(v1::DataType type, long double value) {
  return WithType(type, [&]<typename T>(T) {
    if constexpr (std::is_integral_v<T>) {
      const T most = type == v1::DATA_TYPE_BOOL ? T{1} : std::numeric_limits<T>::max();
      if (value >= std::numeric_limits<T>::min() && value <= most && value == std::floor(value)) {
        return BytesOf(static_cast<T>(value));
      }
    } else {
      const auto rounded = static_cast<T>(static_cast<double>(value));
      if (std::isfinite(static_cast<double>(rounded)) || !std::isfinite(value)) {
        return BytesOf(rounded);
      }
    }
    throw InputError("{} does not fit the type {}", static_cast<double>(value), Name(type));
  });
}

}  // namespace

size_t SizeOf(v1::DataType type) {
  return WithType(type, [](auto element) { return sizeof element; });
}

bool IsReal(v1::DataType type) {
  return WithType(type, []<typename T>(T) { return !std::is_integral_v<T>; });
}

std::string EncodeElement(v1::DataType type, int64_t value) { return Encode(type, value); }
std::string EncodeElement(v1::DataType type, double value) { return Encode(type, value); }

double DecodeElement(v1::DataType type, std::string_view bytes, size_t index) {
  return WithType(type, [&](auto element) {
    std::memcpy(static_cast<void*>(&element), bytes.data() + index * sizeof element,
                sizeof element);
    return static_cast<double>(element);
  });
}

v1::Extent MakeExtent(uint64_t x, uint64_t y, uint64_t z) {
  v1::Extent extent;
  extent.set_x(x);
  extent.set_y(y);
  extent.set_z(z);
  return extent;
}

}  // namespace tuner
