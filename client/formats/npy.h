#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/v1/program.pb.h"

namespace tuner {

struct Array {
  v1::DataType type = v1::DATA_TYPE_UNSPECIFIED;
  std::vector<int64_t> shape;
  // Little-endian, and in C order.
  std::string bytes;
};

// The array in a NumPy .npy file's bytes. Throws InputError unless the file is whole. It has the
// file's own type, unless `wanted` is bf16 and the file holds it as DecodeNpy allows.
Array DecodeArray(std::string_view file, v1::DataType wanted = v1::DATA_TYPE_UNSPECIFIED);

// A .npy file's bytes. bf16 is written as f32.
std::string EncodeArray(const Array& array);

// As NumPy calls it, such as "float32".
std::string NumpyName(v1::DataType type);

// The elements in a NumPy .npy file's bytes, little-endian and in C order. Throws InputError unless
// the file is whole and holds `type`. NumPy has no bf16, so that may come as f32, which is rounded,
// or as any two raw bytes.
std::string DecodeNpy(std::string_view file, v1::DataType type);

}  // namespace tuner
