#pragma once

#include <string>
#include <string_view>

#include "tuner/v1/program.pb.h"

namespace tuner {

// The elements in a NumPy .npy file's bytes, little-endian and in C order. Throws InputError unless
// the file is whole and holds `type`. NumPy has no bf16, so that may come as f32, which is rounded,
// or as any two raw bytes.
std::string DecodeNpy(std::string_view file, v1::DataType type);

}  // namespace tuner
