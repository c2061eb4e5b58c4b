#include "worker/child/testbed.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "common/base/statistics.h"
#include "common/base/stopwatch.h"
#include "common/data/elements.h"

namespace tuner {
namespace {

// Below this an output has too few elements to show how large its terms are, or to be called
// constant with any confidence.
constexpr uint64_t kFewElements = 32;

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
    : harness_(harness), watchdog_(watchdog), seed_(request.lease().problem().seed()) {
  const v1::Problem& problem = request.lease().problem();
  for (const v1::Buffer& buffer : problem.buffers()) {
    operands_.emplace_back(harness, buffer, request.blob_directory());
  }
  if (problem.has_reference()) {
    watchdog_.BlameReference();
    reference_ = std::make_unique<Candidate>(harness, problem.reference(), request.reference(),
                                             request.blob_directory(), operands_);
  }
}

size_t Testbed::device_bytes() const {
  size_t bytes = 0;
  for (const Operand& operand : operands_) bytes += operand.device_bytes();
  return bytes;
}

bool Testbed::can_redraw() const {
  const auto is_random = [](const Operand& operand) { return operand.spec().fill().has_random(); };
  const auto is_given = [](const Operand& operand) { return !operand.spec().expected().empty(); };
  return std::ranges::any_of(operands_, is_random) && std::ranges::none_of(operands_, is_given);
}

void Testbed::Prepare() {
  if (can_redraw()) MeasureSmallOutputs();
  ComputeExpected({.seed = seed_});
  // A second run, over another poison, tells unwritten elements from written ones.
  RunReference(Harness::kOtherPoison);
  if (const auto flaw = FindFlaw(false)) throw Failure(v1::OUTCOME_WRONG_RESULT, *flaw);
  if (const auto mismatch = Inspect(reference_.get())) {
    throw Failure(v1::OUTCOME_WRONG_RESULT,
                  "two runs on the same inputs disagree, so it has a race, or it adds to an output "
                  "that needs access: read_write. " +
                      *mismatch);
  }
}

bool Testbed::Redraw(Draw draw) {
  if (draw.small_integers) {
    for (Operand& operand : operands_) operand.set_comparison({});
  }
  ComputeExpected(draw);
  for (Operand& operand : operands_) operand.PoisonWith(Harness::kOtherPoison);
  return !FindFlaw(true);
}

void Testbed::Surround(Surroundings surroundings) {
  for (Operand& operand : operands_) operand.Surround(Pattern(surroundings, operand.spec().role()));
}

void Testbed::FillInputs(Draw draw) {
  watchdog_.BlameNobody();
  draw_ = draw;
  Surround(Surroundings::kCalm);
  for (Operand& operand : operands_) operand.Fill(draw);
  const Readings readings = Read(nullptr);
  for (Operand& operand : operands_) operand.Seal(readings);
}

void Testbed::RunReference(uint64_t poison) {
  watchdog_.BlameReference();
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
  Inspect(reference_.get());
  for (Operand& operand : operands_) operand.KeepAsExpected();
  const Readings readings = Read(nullptr);
  for (Operand& operand : operands_) operand.Seal(readings);
}

std::optional<std::string> Testbed::FindFlaw(bool finiteness_only) {
  std::vector<std::pair<const v1::Buffer*, size_t>> surveys;
  for (Operand& operand : operands_) {
    if (operand.is_compared()) surveys.emplace_back(&operand.spec(), operand.Survey());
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

// One draw says too little of a small output: a lone sum can cancel to almost nothing, and a lone
// value is always constant. Other draws show its usual size, and whether it varies.
void Testbed::MeasureSmallOutputs() {
  std::map<Operand*, std::vector<double>> draws;
  for (Operand& operand : operands_) {
    // An integer, such as a flag or a count, is often the same on every draw.
    const v1::Buffer& spec = operand.spec();
    if (operand.is_compared() && spec.count() < kFewElements && IsReal(spec.type()))
      draws[&operand];
  }
  if (draws.empty()) return;
  for (uint64_t round = 1; round <= 5; ++round) {
    ComputeExpected({.seed = seed_ - round});
    for (auto& [operand, values] : draws) {
      const std::string output = operand->ReadExpected();
      for (uint64_t i = 0; i < operand->spec().count(); ++i) {
        values.push_back(DecodeElement(operand->spec().type(), output, i));
      }
    }
  }
  for (auto& [operand, values] : draws) {
    if (std::ranges::count(values, values.front()) == std::ssize(values) &&
        !operand->spec().allow().constant()) {
      throw Failure(
          v1::OUTCOME_WRONG_RESULT,
          Flaw(operand->spec(), operand->spec().name() + " has the same value whatever the inputs",
               "constant"));
    }
    Comparison comparison = operand->comparison();
    if (!comparison.use_neighbours) continue;
    for (double& value : values) value = std::isfinite(value) ? std::abs(value) : 0;
    comparison.absolute = comparison.relative * static_cast<float>(Median(values));
    operand->set_comparison(comparison);
  }
}

Testbed::Readings Testbed::Read(Candidate* candidate) {
  for (Operand& operand : operands_) operand.Inspect();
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
                         draw_.small_integers ? "small integers, " : "", draw_.seed);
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
    watchdog_.Allow(deadline_seconds);
    candidate.Run();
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
