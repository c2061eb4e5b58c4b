#include "server/graph/tensor.h"

#include <fmt/format.h>

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <numeric>

#include "common/base/error.h"
#include "common/data/names.h"

namespace tuner::graph {
namespace {

int64_t Wrap(int64_t value, v1::DataType type) {
  switch (type) {
    case v1::DATA_TYPE_BOOL:
      return value != 0;
    case v1::DATA_TYPE_I8:
      return static_cast<int8_t>(value);
    case v1::DATA_TYPE_U8:
      return static_cast<uint8_t>(value);
    case v1::DATA_TYPE_I16:
      return static_cast<int16_t>(value);
    case v1::DATA_TYPE_U16:
      return static_cast<uint16_t>(value);
    case v1::DATA_TYPE_I32:
      return static_cast<int32_t>(value);
    case v1::DATA_TYPE_U32:
      return static_cast<uint32_t>(value);
    default:
      return value;
  }
}

int64_t Wrap(float value, v1::DataType type) {
  if (type == v1::DATA_TYPE_BOOL) return value != 0;
  if (std::abs(value) < 0x1p63F) return Wrap(static_cast<int64_t>(value), type);
  return Wrap(std::isnan(value) ? int64_t{0} : value > 0 ? INT64_MAX : INT64_MIN, type);
}

float Round(float value, v1::DataType type) {
  if (type == v1::DATA_TYPE_F16) return Eigen::half(value);
  return type == v1::DATA_TYPE_BF16 ? Eigen::bfloat16(value) : value;
}

bool IsHeldAsItIs(v1::DataType type) {
  return type == v1::DATA_TYPE_F32 || type == v1::DATA_TYPE_I64 || type == v1::DATA_TYPE_U64;
}

}  // namespace

void CheckShape(const Shape& shape) {
  if (shape.size() > kMaxRank) {
    throw InputError("a tensor has {} axes, and the limit is {}", shape.size(), kMaxRank);
  }
  double count = 1;
  for (const int64_t size : shape) {
    if (size < 0) throw InputError("the shape {} has a negative size", ShapeText(shape));
    count *= static_cast<double>(std::max<int64_t>(size, 1));
  }
  if (count > kMaxElements) {
    throw InputError("the shape {} is too large: a tensor must have under 2^31 elements",
                     ShapeText(shape));
  }
}

int64_t Count(std::span<const int64_t> shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

Shape DenseStrides(const Shape& shape) {
  Shape strides(shape.size());
  std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(), int64_t{1},
                      std::multiplies());
  return strides;
}

std::string ShapeText(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ",")); }

Tensor Tensor::Allocate(v1::DataType type, Shape shape) {
  CheckShape(shape);
  const size_t bytes = Count(shape) * (IsReal(type) ? sizeof(float) : sizeof(int64_t));
  return {type, std::move(shape), {operator new(bytes), [](void* p) { operator delete(p); }}};
}

Tensor Tensor::Decode(v1::DataType type, Shape shape, std::string bytes) {
  CheckShape(shape);
  if (bytes.size() != Count(shape) * SizeOf(type)) {
    throw InputError("{} bytes do not make an {} tensor of shape {}", bytes.size(), Name(type),
                     ShapeText(shape));
  }
  if (IsHeldAsItIs(type)) {
    const auto owner = std::make_shared<std::string>(std::move(bytes));
    return {type, std::move(shape), {owner, owner->data()}};
  }
  Tensor tensor = Allocate(type, std::move(shape));
  WithHeldType(type, [&]<typename T>(T) {
    size_t index = 0;
    for (T& element : tensor.Elements<T>()) {
      element = static_cast<T>(DecodeElement(type, bytes, index++));
    }
  });
  return tensor;
}

double Tensor::At(int64_t index) const {
  return IsReal(type) ? Elements<float>()[index] : static_cast<double>(Elements<int64_t>()[index]);
}

Tensor Tensor::Cast(v1::DataType to) const {
  if (IsHeldAsItIs(to) && IsReal(to) == IsReal(type)) return {to, shape, storage};
  Tensor result = Allocate(to, shape);
  WithHeldType(type, [&]<typename T>(T) {
    if (IsReal(to)) {
      std::ranges::transform(Elements<T>(), result.Elements<float>().begin(),
                             [&](T value) { return Round(static_cast<float>(value), to); });
    } else {
      std::ranges::transform(Elements<T>(), result.Elements<int64_t>().begin(),
                             [&](T value) { return Wrap(value, to); });
    }
  });
  return result;
}

std::string Tensor::Encode(v1::DataType as) const {
  const size_t size = SizeOf(as);
  if (IsHeldAsItIs(as)) return {static_cast<const char*>(storage.get()), count() * size};
  std::string bytes(count() * size, '\0');
  char* next = bytes.data();
  if (as == v1::DATA_TYPE_F16) {
    for (const float value : Elements<float>()) {
      const Eigen::half half(std::isinf(value) ? value
                                               : std::clamp(value, -kLargestHalf, kLargestHalf));
      std::memcpy(std::exchange(next, next + size), &half, sizeof half);
    }
  } else if (IsReal(as)) {
    throw Error("a model's tensors cannot be stored as {}", Name(as));
  } else {
    for (const int64_t value : Elements<int64_t>()) {
      std::memcpy(std::exchange(next, next + size), &value, size);
    }
  }
  return bytes;
}

}  // namespace tuner::graph
