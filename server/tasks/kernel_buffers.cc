#include "server/tasks/kernel_buffers.h"

#include <algorithm>
#include <cmath>

#include "common/data/elements.h"
#include "common/data/names.h"
#include "server/tasks/formulas.h"
#include "server/tasks/kernel_space.h"

namespace tuner {
namespace {

using Argument = v1::KernelJob::Argument;

constexpr int64_t kMaxElements = int64_t{1} << 40;

uint64_t Count(const Argument& argument, const Scope& scope, std::span<const Value> values) {
  std::optional<uint64_t> count;
  if (argument.has_size()) count = Formula(argument.size(), scope).Integer(1, kMaxElements, values);
  for (const v1::KernelJob::Array* array : {&argument.array(), &argument.expected()}) {
    if (array->blob().empty()) continue;
    if (count && *count != array->count()) {
      throw InputError("{}: the file has {} elements, and {} has {}", array->where(),
                       array->count(), argument.name(), *count);
    }
    count = array->count();
  }
  if (count.value_or(0) == 0) {
    throw InputError("{}: {} needs a size, or a value if it is a scalar", argument.where(),
                     argument.name());
  }
  return *count;
}

v1::Fill::Random RandomRange(const Argument& argument, const Scope& scope,
                             std::span<const Value> values) {
  v1::Fill::Random range;
  if (!argument.random().has_low()) {
    if (!IsReal(argument.type())) {
      throw InputError(
          "{}: {} holds {}, so random values need `range: [low, high]`: as indices, arbitrary ones "
          "would fault",
          argument.where(), argument.name(), Name(argument.type()));
    }
    // Zero-mean, so that sums stay small and one lost term stands out.
    range.set_low(-1);
    range.set_high(1);
    return range;
  }
  const Formula low(argument.random().low(), scope);
  const Formula high(argument.random().high(), scope);
  for (const Formula* end : {&low, &high}) end->Element(argument.type(), values);
  range.set_low(low.Number(values));
  range.set_high(high.Number(values));
  const double most = IsReal(argument.type()) ? 1e38 : 0x1p53;
  if (!(-most <= range.low() && range.low() <= range.high() && range.high() <= most)) {
    throw InputError("{}: a range goes from low to high, within {:.3g} of zero",
                     argument.random().low().where(), most);
  }
  return range;
}

Scope WithIndex(Scope sizes) {
  sizes.constants.erase("i");
  sizes.lists.erase("i");
  sizes.variables = {"i"};
  return sizes;
}

v1::KernelJob::Array Tabulate(const v1::Formula& text, const Argument& argument, const Scope& sizes,
                              const PutBlob& put) {
  const Formula formula(text, WithIndex(sizes));
  const uint64_t count = Count(argument, sizes, {});
  if (count * SizeOf(argument.type()) > kMaxBlobBytes) {
    throw InputError("{}: an expression in i fills at most {} GiB", text.where(),
                     kMaxBlobBytes >> 30);
  }
  std::string bytes;
  bytes.reserve(count * SizeOf(argument.type()));
  for (int64_t i = 0; std::cmp_less(i, count); ++i) {
    const Value index = i;
    bytes += formula.Element(argument.type(), {&index, 1});
  }
  v1::KernelJob::Array array;
  array.set_blob(put(bytes));
  array.set_count(count);
  return array;
}

void Expand(Argument& argument, const Scope& sizes, const PutBlob& put) {
  for (Argument& member : *argument.mutable_members()) Expand(member, sizes, put);
  if (argument.has_formula() &&
      !Formula(argument.formula(), WithIndex(sizes)).expression().variables_used().empty()) {
    v1::KernelJob::Array array = Tabulate(argument.formula(), argument, sizes, put);
    *argument.mutable_array() = std::move(array);
  }
  if (argument.has_expected_formula()) {
    v1::KernelJob::Array array = Tabulate(argument.expected_formula(), argument, sizes, put);
    *argument.mutable_expected() = std::move(array);
    argument.clear_expected_formula();
  }
}

}  // namespace

std::vector<const Argument*> Leaves(const google::protobuf::RepeatedPtrField<Argument>& arguments) {
  std::vector<const Argument*> leaves;
  for (const Argument& argument : arguments) {
    if (argument.members().empty()) leaves.push_back(&argument);
    std::ranges::copy(Leaves(argument.members()), std::back_inserter(leaves));
  }
  return leaves;
}

void ExpandFills(v1::KernelJob& job, const PutBlob& put) {
  const Scope sizes = BufferScopeOf(job);
  for (Argument& argument : *job.mutable_arguments()) Expand(argument, sizes, put);
}

v1::Buffer MakeBuffer(const Argument& argument, const Scope& scope, std::span<const Value> values) {
  v1::Buffer buffer;
  buffer.set_name(argument.name());
  buffer.set_type(argument.type());
  buffer.set_role(argument.role() == v1::Buffer::ROLE_UNSPECIFIED ? v1::Buffer::ROLE_INPUT
                                                                  : argument.role());
  buffer.set_count(Count(argument, scope, values));

  const bool is_read =
      buffer.role() == v1::Buffer::ROLE_INPUT || buffer.role() == v1::Buffer::ROLE_IN_OUT;
  const bool has_fill = argument.fill_case() != Argument::FILL_NOT_SET;
  if (has_fill && buffer.role() == v1::Buffer::ROLE_OUTPUT) {
    throw InputError(
        "{}: {} has a fill, so it needs access: read_write; a write buffer is poisoned",
        argument.where(), argument.name());
  }
  if (argument.has_array()) {
    buffer.mutable_fill()->set_blob(argument.array().blob());
  } else if (argument.has_formula()) {
    buffer.mutable_fill()->set_element(
        Formula(argument.formula(), scope).Element(argument.type(), values));
  } else if (is_read || has_fill) {
    *buffer.mutable_fill()->mutable_random() = RandomRange(argument, scope, values);
  }

  if (buffer.role() == v1::Buffer::ROLE_OUTPUT || buffer.role() == v1::Buffer::ROLE_IN_OUT) {
    buffer.set_expected(argument.expected().blob());
    if (argument.has_tolerance()) *buffer.mutable_tolerance() = argument.tolerance();
    *buffer.mutable_allow() = argument.allow();
  } else if (argument.has_expected()) {
    throw InputError("{}: {} is not an output, so nothing can be expected of it",
                     argument.expected().where(), argument.name());
  }
  return buffer;
}

}  // namespace tuner
