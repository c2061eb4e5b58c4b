#include "client/formats/npy.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "client/formats/text.h"
#include "common/base/error.h"
#include "common/data/elements.h"
#include "common/data/names.h"

namespace tuner {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

struct Header {
  char byte_order;
  // A kind and a size in bytes, such as "f4".
  std::string_view dtype;
  bool fortran_order;
  std::vector<uint64_t> shape;
};

// The header is a Python dictionary. Returns its text from the start of one value on.
std::string_view ValueOf(std::string_view dictionary, std::string_view key) {
  const size_t colon = dictionary.find(':', dictionary.find(key));
  if (colon == std::string_view::npos) throw InputError("its header lacks \"{}\"", key);
  return Trim(dictionary.substr(colon + 1));
}

std::vector<uint64_t> ParseShape(std::string_view value) {
  const size_t close = value.find(')');
  if (!value.starts_with('(') || close == std::string_view::npos) {
    throw InputError("its shape is damaged");
  }
  std::string tuple(value.substr(1, close - 1));
  std::ranges::replace(tuple, ',', ' ');
  std::vector<uint64_t> shape;
  for (const std::string_view word : Words(tuple)) {
    // Python 2 wrote long integers as "3L".
    const auto extent = ParseNumber<uint64_t>(Trim(word, "L"));
    if (!extent) throw InputError("its shape is damaged");
    shape.push_back(*extent);
  }
  return shape;
}

// Removes the header from the front of `file`.
Header TakeHeader(std::string_view& file) {
  if (file.starts_with("PK"))
    throw InputError("it is an .npz archive; save one array with np.save");
  if (!file.starts_with(kMagic)) throw InputError("it is not a .npy file; write it with np.save");
  const auto take = [&](size_t count) {
    if (file.size() < count) throw InputError("it is cut short in its header");
    const std::string_view taken = file.substr(0, count);
    file.remove_prefix(count);
    return taken;
  };
  const int version = static_cast<uint8_t>(take(kMagic.size() + 2)[kMagic.size()]);
  if (version < 1 || version > 3) throw InputError("its .npy version, {}, is not 1 to 3", version);
  const v1::DataType length_type = version == 1 ? v1::DATA_TYPE_U16 : v1::DATA_TYPE_U32;
  const std::string_view dictionary =
      take(static_cast<size_t>(DecodeElement(length_type, take(SizeOf(length_type)))));

  std::string_view descr = ValueOf(dictionary, "descr");
  if (descr.starts_with('[')) throw InputError("it holds records, not plain numbers");
  descr = Trim(descr.substr(0, descr.find_first_of(",}")), "'\" ");
  if (descr.empty()) throw InputError("its dtype is damaged");
  return {descr.front(), descr.substr(1), ValueOf(dictionary, "fortran_order").starts_with("True"),
          ParseShape(ValueOf(dictionary, "shape"))};
}

v1::DataType StoredType(std::string_view dtype, v1::DataType wanted) {
  if (wanted == v1::DATA_TYPE_BF16 && (dtype == "V2" || dtype == "u2" || dtype == "i2")) {
    return wanted;
  }
  if (dtype == "b1") return v1::DATA_TYPE_BOOL;
  const int bytes = dtype.size() == 2 ? dtype[1] - '0' : 0;
  for (int number = v1::DataType_MIN + 1; bytes > 0 && number <= v1::DataType_MAX; ++number) {
    const auto type = static_cast<v1::DataType>(number);
    if (Name(type) == fmt::format("{}{}", dtype[0], bytes * 8)) return type;
  }
  throw InputError("its dtype, \"{}\", is not one of plain reals, integers or booleans", dtype);
}

std::string ToCOrder(std::string_view data, const std::vector<uint64_t>& shape, size_t width) {
  std::string ordered(data.size(), '\0');
  for (size_t from = 0; from < data.size() / width; ++from) {
    size_t rest = from;
    size_t to = 0;
    for (const uint64_t extent : shape) {
      to = to * extent + rest % extent;
      rest /= extent;
    }
    data.copy(&ordered[to * width], width, from * width);
  }
  return ordered;
}

std::string Convert(std::string_view bytes, v1::DataType from, v1::DataType to) {
  std::string converted;
  for (size_t index = 0; index < bytes.size() / SizeOf(from); ++index) {
    converted += EncodeElement(to, DecodeElement(from, bytes, index));
  }
  return converted;
}

}  // namespace

Array DecodeArray(std::string_view file, v1::DataType wanted) {
  const Header header = TakeHeader(file);
  const v1::DataType stored = StoredType(header.dtype, wanted);
  const size_t width = SizeOf(stored);
  uint64_t bytes = width;
  for (const uint64_t extent : header.shape) {
    if (__builtin_mul_overflow(bytes, extent, &bytes)) throw InputError("its shape is damaged");
  }
  if (bytes != file.size()) {
    throw InputError("it is {}: its shape needs {} bytes of data, and it has {}",
                     bytes > file.size() ? "cut short" : "too long", bytes, file.size());
  }

  std::string data = header.fortran_order ? ToCOrder(file, header.shape, width) : std::string(file);
  if (header.byte_order == '>') {
    for (size_t at = 0; at < bytes; at += width) std::reverse(&data[at], &data[at] + width);
  }
  std::vector<int64_t> shape(header.shape.begin(), header.shape.end());
  if (stored == v1::DATA_TYPE_F32 && wanted == v1::DATA_TYPE_BF16) {
    return {wanted, std::move(shape), Convert(data, stored, wanted)};
  }
  return {stored, std::move(shape), std::move(data)};
}

std::string EncodeArray(const Array& array) {
  if (array.type == v1::DATA_TYPE_BF16) {
    return EncodeArray(
        {v1::DATA_TYPE_F32, array.shape, Convert(array.bytes, array.type, v1::DATA_TYPE_F32)});
  }
  const size_t width = SizeOf(array.type);
  std::string dictionary = fmt::format(
      "{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}{}), }}", width == 1 ? '|' : '<',
      Name(array.type)[0], width, fmt::join(array.shape, ", "), array.shape.size() == 1 ? "," : "");
  // NumPy starts the data at a multiple of 64 bytes.
  const std::string start = std::string(kMagic) + '\1' + '\0';
  while ((start.size() + sizeof(uint16_t) + dictionary.size() + 1) % 64 != 0) dictionary += ' ';
  dictionary += '\n';
  return start + BytesOf(static_cast<uint16_t>(dictionary.size())) + dictionary + array.bytes;
}

std::string NumpyName(v1::DataType type) {
  if (type == v1::DATA_TYPE_BOOL) return "bool";
  const char* kind = type == v1::DATA_TYPE_BF16 ? "bfloat"
                     : IsReal(type)             ? "float"
                     : Name(type)[0] == 'u'     ? "uint"
                                                : "int";
  return fmt::format("{}{}", kind, 8 * SizeOf(type));
}

std::string DecodeNpy(std::string_view file, v1::DataType type) {
  Array array = DecodeArray(file, type);
  if (array.type != type) {
    throw InputError("it holds {}, but the argument is {}; convert it with astype",
                     Name(array.type), Name(type));
  }
  if (array.bytes.empty()) throw InputError("it has no elements");
  return std::move(array.bytes);
}

}  // namespace tuner
