#include "worker/child/operand.h"

#include <cmath>
#include <cstring>

#include "common/data/elements.h"

namespace tuner {
namespace {

// The share of the terms is well above what reordering a long sum changes, and well below one lost
// term. The rest allows a few units in the last place, among subnormal numbers too.
Comparison DefaultComparison(v1::DataType type) {
  switch (type) {
    case v1::DATA_TYPE_F16:
      return {.relative = 2e-3F, .absolute = 1.2e-7F, .of_terms = 4e-3F};
    case v1::DATA_TYPE_BF16:
      return {.relative = 1.6e-2F, .absolute = 1.2e-38F, .of_terms = 1.6e-2F};
    case v1::DATA_TYPE_F32:
      return {.relative = 2e-6F, .absolute = 1.2e-38F, .of_terms = 1e-4F};
    case v1::DATA_TYPE_F64:
      return {.relative = 1e-14F, .of_terms = 1e-11F};
    case v1::DATA_TYPE_F8_E4M3:
    case v1::DATA_TYPE_F8_E4M3_FNUZ:
      return {.relative = 0x1p-3F, .absolute = 0x1p-9F, .of_terms = 1.6e-2F};
    case v1::DATA_TYPE_F8_E5M2:
    case v1::DATA_TYPE_F8_E5M2_FNUZ:
      return {.relative = 0x1p-2F, .absolute = 0x1p-16F, .of_terms = 1.6e-2F};
    default:
      return {};
  }
}

}  // namespace

Operand::Operand(Harness& harness, v1::Buffer spec, fs::path blob_directory)
    : harness_(&harness),
      spec_(std::move(spec)),
      blob_directory_(std::move(blob_directory)),
      comparison_(DefaultComparison(spec_.type())),
      live_(harness.Allocate(spec_.type(), spec_.count())) {
  const v1::Buffer::Role role = spec_.role();
  if (role == v1::Buffer::ROLE_IN_OUT || (role == v1::Buffer::ROLE_WORKSPACE && spec_.has_fill())) {
    initial_ = harness.Allocate(spec_.type(), spec_.count());
  }
  if (role == v1::Buffer::ROLE_IN_OUT || role == v1::Buffer::ROLE_OUTPUT) {
    expected_ = harness.Allocate(spec_.type(), spec_.count());
    if (!spec_.expected().empty()) Upload(*expected_, spec_.expected());
  }
  if (spec_.has_tolerance()) {
    comparison_ = {.relative = static_cast<float>(spec_.tolerance().relative()),
                   .absolute = static_cast<float>(spec_.tolerance().absolute())};
  }
}

size_t Operand::device_bytes() const {
  return live_.whole->size() * (1 + (initial_ ? 1 : 0) + (expected_ ? 1 : 0)) +
         (sizes_ ? sizes_->whole->size() : 0) + copies_.device_bytes();
}

void Operand::Upload(GuardedBuffer& to, const std::string& blob) {
  const std::string bytes = ReadFile(blob_directory_ / blob);
  if (bytes.size() != to.bytes) throw Error("the data for {} has the wrong size", spec_.name());
  harness_->device().Write(*to.data, 0, bytes);
}

void Operand::Fill(Draw draw) {
  copies_.Outdate();
  GuardedBuffer& to = initial_ ? *initial_ : live_;
  const v1::Fill& fill = spec_.fill();
  if (fill.has_random()) {
    uint64_t seed = draw.seed;
    for (const unsigned char letter : spec_.name()) seed = seed * 0x100000001b3 + letter;
    const v1::Fill::Random& range = fill.random();
    if (draw.kind == Draw::Kind::kSmallIntegers) {
      harness_->FillSmallIntegers(to, seed);
    } else if (draw.kind == Draw::Kind::kSpikes && IsReal(to.type) && range.low() <= 0 &&
               range.high() >= 0) {
      const bool negative = range.high() == 0 || (draw.negative && range.low() < 0);
      harness_->FillSpikes(to, seed,
                           static_cast<uint64_t>(draw.peak * static_cast<double>(to.count - 1)),
                           negative ? range.low() : range.high());
    } else {
      harness_->FillRandom(to, range, seed);
    }
  } else if (fill.has_blob()) {
    Upload(to, fill.blob());
  } else {
    uint64_t bits = Harness::kPoison;
    std::memcpy(&bits, fill.element().data(), std::min(fill.element().size(), sizeof bits));
    harness_->FillBits(to, bits);
  }
}

void Operand::Surround(std::optional<uint32_t> pattern) {
  harness_->SetGuards(live_, pattern.value_or(live_.calm_guard));
}

void Operand::Restore() {
  if (initial_) harness_->device().Copy(*live_.data, *initial_->data);
}

void Operand::Poison() {
  if (spec_.role() != v1::Buffer::ROLE_OUTPUT) return;
  if (spec_.allow().unwritten()) {
    // What the reference left alone holds this, and a candidate must leave it alone too.
    PoisonWith(Harness::kPoison);
  } else {
    harness_->Poison(live_, *expected_);
  }
}

void Operand::PoisonWith(uint64_t bits) {
  if (spec_.role() == v1::Buffer::ROLE_OUTPUT) harness_->FillBits(live_, bits);
}

void Operand::KeepAsExpected() {
  if (expected_ && spec_.expected().empty()) harness_->device().Copy(*expected_->data, *live_.data);
}

size_t Operand::Survey(uint64_t poison) {
  if (!spec_.expected().empty()) harness_->device().Copy(*live_.data, *expected_->data);
  return harness_->Survey(*expected_, live_, poison);
}

std::vector<double> Operand::ReadExpected() const {
  const std::string bytes = harness_->device().Read(*expected_->data, 0, expected_->bytes);
  std::vector<double> values(spec_.count());
  for (size_t i = 0; i < values.size(); ++i) values[i] = DecodeElement(spec_.type(), bytes, i);
  return values;
}

Expectation Operand::expectation() const {
  return {*expected_, initial_ ? &*initial_ : nullptr, sizes_ ? &*sizes_ : nullptr};
}

void Operand::GatherSizes(uint32_t draws) {
  if (!expected_ || comparison_.of_terms == 0) return;
  if (!sizes_) {
    sizes_ = harness_->Allocate(v1::DATA_TYPE_U32, spec_.count());
    harness_->FillBits(*sizes_, 0);
  }
  harness_->GatherSizes(expectation(), draws);
}

void Operand::Inspect(bool rounds_more) {
  inspections_ = {harness_->Inspect(live_, spec_.role() == v1::Buffer::ROLE_INPUT)};
  if (initial_) inspections_.push_back(harness_->Inspect(*initial_, true));
  if (expected_) {
    inspections_.push_back(harness_->Inspect(*expected_, true));
    Comparison how = comparison_;
    if (rounds_more && spec_.has_tolerance() && SizeOf(spec_.type()) == 2) {
      how.relative *= 2;
      how.absolute += how.relative;
    }
    compared_ = harness_->Compare(live_, expectation(), how);
  }
  if (sizes_) inspections_.push_back(harness_->Inspect(*sizes_, true));
  if (spec_.role() == v1::Buffer::ROLE_INPUT) copies_.Inspect(*harness_, live_);
}

void Operand::Seal(std::span<const Harness::Reading> readings) {
  checksums_.clear();
  for (const size_t index : inspections_) checksums_.push_back(readings[index][2]);
}

std::optional<std::string> Operand::Damage(std::span<const Harness::Reading> readings) const {
  for (size_t i = 0; i < inspections_.size(); ++i) {
    const auto [before, after, checksum, unused] = readings[inspections_[i]];
    const bool changed = !checksums_.empty() && checksum != checksums_[i];
    if (i > 0 && (before > 0 || after > 0 || changed)) {
      return "wrote to memory far outside its buffers";
    }
    if (after > 0) return "wrote past the end of " + spec_.name();
    if (before > 0) return "wrote before the start of " + spec_.name();
    if (changed) {
      return fmt::format(
          "changed the input {}; a buffer that the kernel writes needs access: "
          "write or read_write",
          spec_.name());
    }
  }
  if (copies_.AreChanged(readings)) return "wrote over the input " + spec_.name();
  return std::nullopt;
}

std::optional<std::string> Operand::Mismatch(std::span<const Harness::Reading> readings) const {
  if (!expected_ || readings[compared_].front() == 0) return std::nullopt;
  const size_t first = readings[compared_].back();
  const size_t width = SizeOf(spec_.type());
  const std::string got = harness_->device().Read(*live_.data, first * width, width);
  const std::string want = harness_->device().Read(*expected_->data, first * width, width);
  const double is = DecodeElement(spec_.type(), got);
  const double should_be = DecodeElement(spec_.type(), want);
  const char* hint = "";
  if (IsReal(spec_.type()) && got == std::string(width, '\xff')) {
    hint = "; it was never written, or comes from memory that was not";
  } else if (comparison_.of_terms > 0 && std::abs(is - should_be) < 0.05 * std::abs(should_be)) {
    hint = "; if that is only rounding, give it a tolerance";
  }
  return fmt::format("{} of {} elements of {} differ; {}[{}] is {:.9g} and should be {:.9g}{}",
                     readings[compared_].front(), spec_.count(), spec_.name(), spec_.name(), first,
                     is, should_be, hint);
}

}  // namespace tuner
