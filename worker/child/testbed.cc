#include "worker/child/testbed.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "common/base/stopwatch.h"
#include "common/data/elements.h"

namespace tuner {
namespace {

// Below this, one draw is too little to call an output constant.
constexpr uint64_t kFewElements = 32;

constexpr std::array kDrawNames = {"", "small integers, ", "a few large inputs among small ones, "};

std::optional<uint32_t> Pattern(Surroundings surroundings, v1::Buffer::Role role) {
  const bool is_input = role == v1::Buffer::ROLE_INPUT;
  if (!is_input && role != v1::Buffer::ROLE_IN_OUT) return std::nullopt;
  switch (surroundings) {
    case Surroundings::kNanAroundInputs:
      return is_input ? std::optional(0xffffffff) : std::nullopt;
    case Surroundings::kNan:
      return 0xffffffff;
    case Surroundings::kHuge:
      return 0x7b7b7b7b;
    case Surroundings::kHugeNegative:
      return 0xfb7bfb7b;
    default:
      return std::nullopt;
  }
}

std::string Flaw(const v1::Buffer& spec, std::string_view what, std::string_view allowance) {
  return fmt::format(
      "{}, so a broken candidate could match it; if that is meant, give {} `allow: [{}]`", what,
      spec.name(), allowance);
}

}  // namespace

Testbed::Testbed(Harness& harness, Watchdog& watchdog, const v1::ChildRequest::Run& request)
    : harness_(harness),
      watchdog_(watchdog),
      seed_(request.lease().problem().seed()),
      exact_on_integers_(request.lease().problem().exact_on_integers()),
      is_brief_(request.lease().playoff().brief()),
      timeout_seconds_(request.lease().timeout_seconds()) {
  const v1::Problem& problem = request.lease().problem();
  for (const v1::Buffer& buffer : problem.buffers()) {
    operands_.emplace_back(harness, buffer, request.blob_directory());
  }
  if (problem.has_reference()) {
    watchdog_.BlameReference(timeout_seconds_);
    reference_ = std::make_unique<Candidate>(harness, request, problem.reference(),
                                             request.reference(), operands_);
  }
}

size_t Testbed::device_bytes() const {
  size_t bytes = 0;
  for (const Operand& operand : operands_) bytes += operand.device_bytes();
  return bytes;
}

bool Testbed::is_slow_to_make() const {
  constexpr uint64_t kMostUploaded = uint64_t{16} << 20;
  uint64_t uploaded = 0;
  for (const Operand& operand : operands_) {
    if (operand.spec().fill().has_blob()) uploaded += SizeOf(operand.spec());
  }
  return reference_seconds_.value_or(0) >= 0.02 || uploaded > kMostUploaded;
}

// Operators, which alone are exact on integers or come in thousands, have our own reference. It has
// no race, and one run shows what it leaves unwritten wherever the poison is NaN.
bool Testbed::TrustsReference() const {
  return (is_brief_ || exact_on_integers_) &&
         std::ranges::all_of(operands_, [](const Operand& operand) {
           const v1::Buffer& spec = operand.spec();
           return !operand.is_compared() ||
                  (spec.has_tolerance() && IsReal(spec.type()) && SizeOf(spec.type()) > 1);
         });
}

bool Testbed::can_redraw() const {
  const auto is_random = [](const Operand& operand) { return operand.spec().fill().has_random(); };
  const auto is_given = [](const Operand& operand) { return !operand.spec().expected().empty(); };
  return std::ranges::any_of(operands_, is_random) && std::ranges::none_of(operands_, is_given);
}

bool Testbed::reduces() const {
  constexpr uint64_t kLeastRatio = 256;
  constexpr uint64_t kMostOutputs = 1 << 20;
  uint64_t input = 0;
  uint64_t output = 0;
  for (const Operand& operand : operands_) {
    if (operand.spec().fill().has_random()) input = std::max(input, operand.spec().count());
    if (operand.is_compared()) output = std::max(output, operand.spec().count());
  }
  return can_redraw() && output <= kMostOutputs && output * kLeastRatio <= input;
}

void Testbed::Prepare() {
  // An operator's elements are all of one kind, and its finalists get an exact check.
  const auto needs_study = [](const Operand& operand) {
    return operand.is_compared() &&
           (operand.comparison().of_terms > 0 || operand.spec().count() < kFewElements);
  };
  const bool is_trusted = TrustsReference();
  if (can_redraw() && !exact_on_integers_ && !is_trusted &&
      std::ranges::any_of(operands_, needs_study)) {
    StudyOtherDraws();
  }
  ComputeExpected({.seed = seed_});
  const auto shows_work = [](const Operand& operand) {
    return operand.is_compared() && (!operand.is_unchanged() || operand.spec().allow().unwritten());
  };
  if (std::ranges::none_of(operands_, shows_work)) {
    throw Failure(v1::OUTCOME_WRONG_RESULT,
                  "it changes no buffer, so a candidate that does nothing would match it");
  }
  // A second run, over another poison, tells unwritten elements from written ones.
  const uint64_t poison = is_trusted ? Harness::kPoison : Harness::kOtherPoison;
  if (!is_trusted) RunReference(poison);
  if (const auto flaw = FindFlaw(poison, false)) throw Failure(v1::OUTCOME_WRONG_RESULT, *flaw);
  if (is_trusted) return;
  if (const auto mismatch = Inspect(reference_.get())) {
    throw Failure(v1::OUTCOME_WRONG_RESULT,
                  "two runs on the same inputs disagree, so it has a race, or it adds to an output "
                  "that needs access: read_write. " +
                      *mismatch);
  }
}

bool Testbed::Redraw(Draw draw) {
  is_original_ = false;
  ComputeExpected(draw);
  for (Operand& operand : operands_) {
    operand.PoisonWith(Harness::kOtherPoison);
    if (draw.kind == Draw::Kind::kSmallIntegers) operand.set_comparison({});
    if (draw.kind != Draw::Kind::kSpikes || !operand.is_compared() ||
        !IsReal(operand.spec().type()))
      continue;
    // Sums of spikes and specks round in unusual ways, so only a gross error counts.
    double largest = 0;
    for (const double value : operand.ReadExpected()) {
      if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
    }
    const v1::Tolerance& own = operand.spec().tolerance();
    const double share = SizeOf(operand.spec().type()) > 2 ? 0.02 : 0.1;
    operand.set_comparison({.relative = static_cast<float>(own.relative()),
                            .absolute = static_cast<float>(own.absolute() + share * largest)});
  }
  return !FindFlaw(Harness::kOtherPoison, true);
}

void Testbed::Surround(Surroundings surroundings) {
  for (Operand& operand : operands_) operand.Surround(Pattern(surroundings, operand.spec().role()));
}

void Testbed::FillInputs(Draw draw) {
  watchdog_.BlameNobody();
  draw_ = draw;
  Surround(Surroundings::kCalm);
  for (Operand& operand : operands_) operand.Fill(draw);
  if (!TrustsReference()) Seal();
}

void Testbed::Seal() {
  const Readings readings = Read(nullptr);
  for (Operand& operand : operands_) operand.Seal(readings);
}

void Testbed::RunReference(uint64_t poison) {
  watchdog_.BlameReference(timeout_seconds_);
  if (!reference_) return;
  for (Operand& operand : operands_) operand.PoisonWith(poison);
  reference_->Setup(draw_);
  harness_.device().Synchronize();
  const Stopwatch stopwatch;
  reference_->Run();
  harness_.device().Synchronize();
  reference_seconds_ = stopwatch.seconds();
}

void Testbed::ComputeExpected(Draw draw) {
  FillInputs(draw);
  RunReference(Harness::kPoison);
  if (!TrustsReference()) Inspect(reference_.get());
  for (Operand& operand : operands_) operand.KeepAsExpected();
  Seal();
}

std::optional<std::string> Testbed::FindFlaw(uint64_t poison, bool finiteness_only) {
  std::vector<std::pair<const v1::Buffer*, size_t>> surveys;
  for (Operand& operand : operands_) {
    if (operand.is_compared()) surveys.emplace_back(&operand.spec(), operand.Survey(poison));
  }
  const Readings readings = harness_.Collect();
  for (const auto& [spec, index] : surveys) {
    const auto [unwritten, non_finite, varied, unused] = readings[index];
    if (non_finite > 0 && !spec->allow().non_finite()) {
      return Flaw(
          *spec,
          fmt::format("{} of {} elements of {} are NaN or have overflowed (a kernel that adds "
                      "to its output needs access: read_write)",
                      non_finite, spec->count(), spec->name()),
          "non_finite");
    }
    if (finiteness_only) continue;
    if (unwritten == spec->count())
      return fmt::format("it never writes {}, or only adds to it, which needs access: read_write",
                         spec->name());
    if (unwritten > 0 && !spec->allow().unwritten()) {
      return Flaw(*spec,
                  fmt::format("it leaves {} of {} elements of {} unwritten", unwritten,
                              spec->count(), spec->name()),
                  "unwritten");
    }
    if (varied == 0 && spec->count() >= kFewElements && !spec->allow().constant()) {
      return Flaw(*spec, fmt::format("every element of {} has the same value", spec->name()),
                  "constant");
    }
  }
  return std::nullopt;
}

// One draw says too little: an element can cancel to almost nothing, and a lone value is always
// constant. Other draws show each element's usual size, and whether a small output varies.
void Testbed::StudyOtherDraws() {
  constexpr uint32_t kDraws = 4;
  std::map<const Operand*, std::set<double>> values;
  for (uint32_t round = 1; round <= kDraws; ++round) {
    ComputeExpected({.seed = seed_ - round});
    for (Operand& operand : operands_) {
      operand.GatherSizes(kDraws);
      // An integer, such as a flag or a count, is often the same on every draw.
      const v1::Buffer& spec = operand.spec();
      if (!operand.is_compared() || spec.count() >= kFewElements || !IsReal(spec.type())) continue;
      for (const double value : operand.ReadExpected()) {
        if (!std::isnan(value)) values[&operand].insert(value);
      }
    }
  }
  for (const auto& [operand, seen] : values) {
    const v1::Buffer& spec = operand->spec();
    // A maximum of many narrow numbers is the same each time, but not among spikes.
    if (seen.size() == 1 && !spec.allow().constant() && (*seen.begin() == 0 || !reduces())) {
      throw Failure(
          v1::OUTCOME_WRONG_RESULT,
          Flaw(spec, spec.name() + " has the same value whatever the inputs", "constant"));
    }
  }
}

Testbed::Readings Testbed::Read(Candidate* candidate) {
  const bool rounds_more = candidate != nullptr && candidate->rounds_more();
  for (Operand& operand : operands_) operand.Inspect(rounds_more);
  if (candidate != nullptr) {
    for (Operand& workspace : candidate->workspaces()) workspace.Inspect();
  }
  return harness_.Collect();
}

bool Testbed::Intact() {
  const Readings readings = Read(nullptr);
  return std::ranges::none_of(
      operands_, [&](const Operand& operand) { return operand.Damage(readings).has_value(); });
}

std::optional<std::string> Testbed::Inspect(Candidate* candidate) {
  const Readings readings = Read(candidate);
  const auto refuse_damage = [&](const std::vector<Operand>& operands) {
    for (const Operand& operand : operands) {
      if (const auto damage = operand.Damage(readings)) {
        throw Failure(v1::OUTCOME_WRONG_RESULT, *damage, Failure::Damage::kToMemory);
      }
    }
  };
  refuse_damage(operands_);
  if (candidate != nullptr) refuse_damage(candidate->workspaces());
  for (const Operand& operand : operands_) {
    if (const auto mismatch = operand.Mismatch(readings)) {
      return fmt::format("{} ({}input seed {})", *mismatch,
                         kDrawNames[static_cast<int>(draw_.kind)], draw_.seed);
    }
  }
  return std::nullopt;
}

void Testbed::PoisonOutputs() {
  for (Operand& operand : operands_) operand.Poison();
}

void Testbed::Verify(Candidate& candidate, Surroundings surroundings, double deadline_seconds) {
  const auto run = [&](Surroundings around) {
    Surround(around);
    PoisonOutputs();
    candidate.Setup(draw_);
    harness_.device().Synchronize();
    // A library loads or compiles its kernels inside the first call, which is no hang.
    const bool calls_library = candidate.library_step() != nullptr;
    watchdog_.Allow(std::max(deadline_seconds, calls_library ? kPatientSeconds : 0));
    candidate.Run();
    if (calls_library) watchdog_.Allow(deadline_seconds);
    harness_.device().Synchronize();
    watchdog_.Allow(kPatientSeconds);
    return Inspect(&candidate);
  };
  const auto mismatch = run(surroundings);
  if (!mismatch) return;
  const bool strays = surroundings != Surroundings::kCalm && !run(Surroundings::kCalm);
  throw Failure(v1::OUTCOME_WRONG_RESULT,
                (strays ? "reads outside its inputs, or has a race: " : "") + *mismatch);
}

void Testbed::Check(Candidate& candidate) {
  if (const auto mismatch = Inspect(&candidate)) {
    throw Failure(v1::OUTCOME_WRONG_RESULT, "right at first, but not when run again: " + *mismatch);
  }
}

}  // namespace tuner
