#include "client/formats/kernel_argument.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "client/formats/npy.h"
#include "client/formats/text.h"
#include "common/data/elements.h"

namespace tuner {

using Argument = v1::KernelJob::Argument;

std::optional<v1::DataType> FindType(std::string_view text) {
  const std::vector<std::pair<v1::DataType, std::vector<std::string_view>>> spellings = {
      {v1::DATA_TYPE_F16, {"f16", "fp16", "float16", "half", "__half", "_Float16"}},
      {v1::DATA_TYPE_BF16,
       {"bf16", "bfloat16", "hip_bfloat16", "__hip_bfloat16", "__nv_bfloat16", "__bf16"}},
      {v1::DATA_TYPE_F32, {"f32", "fp32", "float32", "float"}},
      {v1::DATA_TYPE_F64, {"f64", "fp64", "float64", "double"}},
      {v1::DATA_TYPE_I8, {"i8", "int8", "int8_t", "char", "signed char"}},
      {v1::DATA_TYPE_I16, {"i16", "int16", "int16_t", "short"}},
      {v1::DATA_TYPE_I32, {"i32", "int32", "int32_t", "int"}},
      {v1::DATA_TYPE_I64, {"i64", "int64", "int64_t", "long", "long long", "ptrdiff_t"}},
      {v1::DATA_TYPE_U8, {"u8", "uint8", "uint8_t", "uchar", "unsigned char"}},
      {v1::DATA_TYPE_U16, {"u16", "uint16", "uint16_t", "ushort", "unsigned short"}},
      {v1::DATA_TYPE_U32, {"u32", "uint32", "uint32_t", "uint", "unsigned", "unsigned int"}},
      {v1::DATA_TYPE_U64,
       {"u64", "uint64", "uint64_t", "ulong", "unsigned long", "unsigned long long", "size_t"}},
      {v1::DATA_TYPE_BOOL, {"bool"}},
  };
  for (const auto& [type, names] : spellings) {
    if (std::ranges::find(names, text) != names.end()) return type;
  }
  return std::nullopt;
}

namespace {

v1::DataType ReadType(const Field& field) {
  if (const auto type = FindType(field.Text())) return *type;
  // The nearest name would be a poor guess: f8 is one letter from i8.
  field.Fail(
      "unknown type \"{}\"; expected one of: f16, bf16, f32, f64, i8, i16, i32, i64, u8, u16, u32, "
      "u64, bool",
      field.Text());
}

v1::KernelJob::Array ReadArray(const Field& field, v1::DataType type, Blobs& blobs) {
  const fs::path path = field.Path();
  const std::string file = field.Blame([&] { return ReadBytes(path); });
  std::string elements;
  try {
    elements = DecodeNpy(file, type);
  } catch (const InputError& error) {
    field.Fail("cannot use {}: {}", path.string(), error.what());
  }
  v1::KernelJob::Array array;
  array.set_count(elements.size() / SizeOf(type));
  array.set_blob(AddBlob(blobs, std::move(elements)));
  array.set_where(field.where());
  return array;
}

// A list is a shape.
v1::Formula ReadSize(const Field& field) {
  if (!field.IsList()) return field.Formula();
  std::vector<std::string> extents;
  for (const Field& item : field.Items()) extents.push_back("(" + item.Formula().text() + ")");
  if (extents.empty()) field.Fail("\"size\" is an empty list");
  v1::Formula product;
  product.set_text(fmt::to_string(fmt::join(extents, " * ")));
  product.set_where(field.where());
  return product;
}

void Refuse(const Field& field, std::initializer_list<std::string_view> keys,
            std::string_view reason) {
  for (const std::string_view key : keys) {
    if (const auto found = field.Find(key)) found->Fail("\"{}\" does not apply: {}", key, reason);
  }
}

void ReadFill(const Field& field, Argument& argument, Blobs& blobs) {
  if (const auto file = field.Find("file")) {
    Refuse(field, {"fill", "range"}, "the elements come from \"file\"");
    *argument.mutable_array() = ReadArray(*file, argument.type(), blobs);
  } else if (const auto fill = field.Find("fill")) {
    if (fill->IsMap()) {
      fill->AllowKeys({"file"});
      *argument.mutable_array() = ReadArray(fill->Get("file"), argument.type(), blobs);
    } else if (fill->Text().ends_with(".npy")) {
      *argument.mutable_array() = ReadArray(*fill, argument.type(), blobs);
    } else if (fill->Text() == "random") {
      argument.mutable_random();
    } else {
      *argument.mutable_formula() = fill->Formula();
    }
    if (!argument.has_random()) Refuse(field, {"range"}, "the fill is not random");
  }
  if (const auto range = field.Find("range")) {
    const std::vector<Field> ends = range->Items();
    if (ends.size() != 2) range->Fail("\"range\" must be [low, high]");
    *argument.mutable_random()->mutable_low() = ends[0].Formula();
    *argument.mutable_random()->mutable_high() = ends[1].Formula();
  }
}

void ReadChecks(const Field& field, Argument& argument, Blobs& blobs) {
  if (const auto expected = field.Find("expected")) ReadExpected(*expected, argument, blobs);
  if (!IsOutput(argument)) {
    Refuse(field, {"tolerance", "allow"}, "only write and read_write buffers are compared");
  }
  if (const auto tolerance = field.Find("tolerance")) {
    *argument.mutable_tolerance() = ReadTolerance(*tolerance);
  }
  if (const auto allow = field.Find("allow")) {
    for (const Field& item : allow->Items()) {
      const auto set = item.Choose<void (v1::Allowances::*)(bool)>(
          {{"unwritten", &v1::Allowances::set_unwritten},
           {"constant", &v1::Allowances::set_constant},
           {"non_finite", &v1::Allowances::set_non_finite}});
      (argument.mutable_allow()->*set)(true);
    }
  }
}

double ReadBound(const Field& field) {
  const auto bound = ParseNumber<double>(field.Text());
  if (!bound || !std::isfinite(*bound) || *bound < 0) {
    field.Fail("a tolerance is a number, 0 or more, not \"{}\"", field.Text());
  }
  return *bound;
}

double ReadBound(const Field& field, std::string_view key, std::string_view alias) {
  if (const auto bound = field.Find(key)) {
    Refuse(field, {alias}, fmt::format("it is another name for \"{}\"", key));
    return ReadBound(*bound);
  }
  const auto bound = field.Find(alias);
  return bound ? ReadBound(*bound) : 0;
}

}  // namespace

Argument ReadArgument(const Field& field, Blobs& blobs) {
  if (!field.IsMap()) field.Fail("an argument is a map, as in {{name: x, type: f32, size: n}}");
  field.AllowKeys({"name", "type", "value", "size", "access", "fill", "file", "range", "expected",
                   "tolerance", "allow", "constant", "members"});
  Argument argument;
  argument.set_name(field.Get("name").Text());
  argument.set_where(field.where());
  if (const auto members = field.Find("members")) {
    if (field.Entries().size() > 2)
      field.Fail("a struct has a \"name\" and \"members\", and no more");
    for (const Field& item : members->Items()) *argument.add_members() = ReadArgument(item, blobs);
    if (argument.members().empty()) members->Fail("\"members\" is an empty list");
    return argument;
  }
  argument.set_type(ReadType(field.Get("type")));

  if (const auto value = field.Find("value")) {
    Refuse(
        field,
        {"size", "access", "fill", "file", "range", "expected", "tolerance", "allow", "constant"},
        "an argument with a \"value\" is a scalar, and a buffer has a \"fill\" instead");
    *argument.mutable_value() = value->Formula();
    return argument;
  }

  const auto access = field.Find("access");
  argument.set_role(
      !access ? v1::Buffer::ROLE_INPUT
              : access->Choose<v1::Buffer::Role>({{"read", v1::Buffer::ROLE_INPUT},
                                                  {"write", v1::Buffer::ROLE_OUTPUT},
                                                  {"read_write", v1::Buffer::ROLE_IN_OUT},
                                                  {"workspace", v1::Buffer::ROLE_WORKSPACE}}));
  if (argument.role() == v1::Buffer::ROLE_OUTPUT) {
    Refuse(field, {"fill", "file", "range"},
           "a write buffer is poisoned before each check; use read_write if it needs contents");
  }
  if (const auto constant = field.Find("constant")) {
    argument.set_is_symbol(constant->Choose<bool>({{"true", true}, {"false", false}}));
    argument.set_is_not_passed(argument.is_symbol());
  }
  ReadFill(field, argument, blobs);
  ReadChecks(field, argument, blobs);
  if (const auto size = field.Find("size")) *argument.mutable_size() = ReadSize(*size);
  return argument;
}

void ReadExpected(const Field& field, Argument& argument, Blobs& blobs) {
  if (!IsOutput(argument)) {
    field.Fail("\"{}\" is not a write or read_write buffer, so nothing is expected of it",
               argument.name());
  }
  if (argument.has_expected()) field.Fail("\"{}\" has two expected files", argument.name());
  *argument.mutable_expected() = ReadArray(field, argument.type(), blobs);
}

v1::Tolerance ReadTolerance(const Field& field) {
  if (field.IsMap()) field.AllowKeys({"relative", "absolute", "rtol", "atol"});
  v1::Tolerance tolerance;
  tolerance.set_relative(field.IsMap() ? ReadBound(field, "relative", "rtol") : ReadBound(field));
  tolerance.set_absolute(field.IsMap() ? ReadBound(field, "absolute", "atol") : ReadBound(field));
  return tolerance;
}

std::vector<Argument*> LeavesOf(google::protobuf::RepeatedPtrField<Argument>& arguments) {
  std::vector<Argument*> leaves;
  for (Argument& argument : arguments) {
    if (argument.members().empty()) leaves.push_back(&argument);
    std::ranges::copy(LeavesOf(*argument.mutable_members()), std::back_inserter(leaves));
  }
  return leaves;
}

bool IsOutput(const Argument& argument) {
  return argument.role() == v1::Buffer::ROLE_OUTPUT || argument.role() == v1::Buffer::ROLE_IN_OUT;
}

}  // namespace tuner
