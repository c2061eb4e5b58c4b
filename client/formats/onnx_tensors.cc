#include "client/formats/onnx_tensors.h"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <map>
#include <memory>

#include "client/formats/text.h"
#include "common/base/error.h"
#include "common/data/elements.h"

namespace tuner {
namespace {

using onnx::TensorProto;

// 0 for a type that no supported operator takes.
size_t ElementBytes(int type) {
  switch (type) {
    case TensorProto::BOOL:
    case TensorProto::INT8:
    case TensorProto::UINT8:
      return 1;
    case TensorProto::BFLOAT16:
    case TensorProto::FLOAT16:
    case TensorProto::INT16:
    case TensorProto::UINT16:
      return 2;
    case TensorProto::FLOAT:
    case TensorProto::INT32:
    case TensorProto::UINT32:
      return 4;
    case TensorProto::DOUBLE:
    case TensorProto::INT64:
    case TensorProto::UINT64:
      return 8;
    default:
      return 0;
  }
}

uint64_t TensorBytes(const TensorProto& tensor) {
  uint64_t bytes = ElementBytes(tensor.data_type());
  for (const int64_t size : tensor.dims()) {
    if (size < 0 || __builtin_mul_overflow(bytes, size, &bytes)) {
      throw InputError("its shape is damaged");
    }
  }
  if (bytes > kMaxBlobBytes) {
    throw InputError("it is larger than the limit of {} GiB for one tensor", kMaxBlobBytes >> 30);
  }
  return bytes;
}

fs::path Locate(const fs::path& location, const fs::path& folder) {
  const auto outside = [&](std::string_view how) {
    return InputError("its external data, \"{}\", {} outside the model's folder", location.string(),
                      how);
  };
  if (!StaysInside(location)) throw outside("is named by a path that may lead");
  std::error_code error;
  fs::path real = fs::canonical(folder / location, error);
  if (error) {
    throw InputError("its external data, {}: {}", (folder / location).string(), error.message());
  }
  if (!StaysInside(real.lexically_relative(folder))) throw outside("is a link to a file");
  if (!fs::is_regular_file(real)) {
    throw InputError("its external data, \"{}\", is not a file", location.string());
  }
  return real;
}

std::string ReadExternal(const TensorProto& tensor, const fs::path& folder) {
  std::map<std::string, std::string> keys;
  for (const auto& entry : tensor.external_data()) keys[entry.key()] = entry.value();
  const auto number = [&](const std::string& key, uint64_t fallback) {
    const auto value = keys.contains(key) ? ParseNumber<uint64_t>(keys[key]) : fallback;
    if (!value) throw InputError("the {} of its external data is \"{}\"", key, keys[key]);
    return *value;
  };
  const fs::path path = Locate(keys["location"], folder);
  const uint64_t offset = number("offset", 0);
  const uint64_t length = number("length", TensorBytes(tensor));
  const uint64_t size = fs::file_size(path);
  if (offset > size || length > size - offset) {
    throw InputError(
        "its external data is cut short, or is a Git LFS pointer: {} has {} bytes, and the tensor "
        "is the {} from byte {}",
        path.string(), size, length, offset);
  }
  std::string bytes(length, '\0');
  std::ifstream file(path, std::ios::binary);
  file.seekg(static_cast<std::streamoff>(offset));
  if (!file.read(bytes.data(), static_cast<std::streamsize>(length))) {
    throw InputError("cannot read its external data, {}", path.string());
  }
  return bytes;
}

// Narrow types lie in the low bytes of a wider field's numbers.
template <typename T>
void Drain(google::protobuf::RepeatedField<T>& field, size_t width, std::string& bytes) {
  if (field.empty() || width > sizeof(T)) return;
  bytes.resize(field.size() * width);
  for (int i = 0; i < field.size(); ++i) std::memcpy(&bytes[i * width], &field[i], width);
  // Clearing it would keep its memory.
  google::protobuf::RepeatedField<T>().Swap(&field);
}

}  // namespace

std::optional<std::string> TakeElements(TensorProto& tensor, const fs::path& folder) {
  const size_t width = ElementBytes(tensor.data_type());
  std::string bytes;
  if (tensor.data_location() == TensorProto::EXTERNAL) {
    bytes = ReadExternal(tensor, folder);
  } else if (tensor.has_raw_data()) {
    bytes = std::move(*std::unique_ptr<std::string>(tensor.release_raw_data()));
  } else if (width == 0) {
    return std::nullopt;
  } else {
    Drain(*tensor.mutable_float_data(), width, bytes);
    Drain(*tensor.mutable_double_data(), width, bytes);
    Drain(*tensor.mutable_int32_data(), width, bytes);
    Drain(*tensor.mutable_int64_data(), width, bytes);
    Drain(*tensor.mutable_uint64_data(), width, bytes);
  }
  tensor.clear_data_location();
  tensor.clear_external_data();
  if (width != 0 && bytes.size() != TensorBytes(tensor)) {
    throw InputError("its shape needs {} bytes, and it has {}", TensorBytes(tensor), bytes.size());
  }
  return bytes;
}

}  // namespace tuner
