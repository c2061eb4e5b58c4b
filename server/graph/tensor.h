// Tensors on the host.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "common/data/elements.h"

namespace tuner::graph {

using Shape = std::vector<int64_t>;

inline constexpr int kMaxRank = 8;
// Layers count their points in 31 bits.
inline constexpr int64_t kMaxElements = (int64_t{1} << 31) - 1;

// Throws InputError past the limits above. Within them, no product of the sizes overflows.
void CheckShape(const Shape& shape);
int64_t Count(std::span<const int64_t> shape);
// Those of a dense, row-major tensor.
Shape DenseStrides(const Shape& shape);
// "[1,3,224,224]".
std::string ShapeText(const Shape& shape);

// Dense and row-major. Whatever the type, reals are held as float and all else as int64_t. Copies
// share their elements.
struct Tensor {
  // Its elements are not initialised.
  static Tensor Allocate(v1::DataType type, Shape shape);
  // From little-endian elements of `type`. Throws InputError unless there are just enough.
  static Tensor Decode(v1::DataType type, Shape shape, std::string bytes);

  int64_t count() const { return Count(shape); }
  template <typename T>
  std::span<T> Elements() const {
    return {static_cast<T*>(storage.get()), static_cast<size_t>(count())};
  }
  double At(int64_t index) const;
  // Rounds, truncates or wraps as ONNX's Cast does.
  Tensor Cast(v1::DataType to) const;
  // As elements of `as`, which is real exactly if `type` is. A finite number stays finite in F16:
  // masks are often made of the lowest fp32, and an infinity in its place would give NaN.
  std::string Encode(v1::DataType as) const;

  v1::DataType type = v1::DATA_TYPE_F32;
  Shape shape;
  std::shared_ptr<void> storage;
};

inline constexpr float kLargestHalf = 65504;

// Calls `function` with a value of the C++ type in which a Tensor holds `type`.
template <typename Function>
void WithHeldType(v1::DataType type, const Function& function) {
  IsReal(type) ? function(float{}) : function(int64_t{});
}

}  // namespace tuner::graph
