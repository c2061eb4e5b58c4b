#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "worker/child/candidate.h"
#include "worker/child/watchdog.h"

namespace tuner {

// What lies around the buffers that a program reads. Guard zones catch stray writes; only a change
// in the result can reveal a stray read.
enum class Surroundings {
  kCalm,
  // NaN around the inputs alone: a stray update of NaN would leave it NaN, and go unseen.
  kNanAroundInputs,
  kNan,
  // NaN is lost in a max or a min, so finalists also meet these.
  kHuge,
  kHugeNegative,
};

// A Problem on the device: its inputs, and the reference's outputs for them. Every way in which a
// reference or a candidate falls short is thrown as a Failure.
class Testbed {
 public:
  // Allocates only. `harness` and `watchdog` must outlive it.
  Testbed(Harness& harness, Watchdog& watchdog, const v1::ChildRequest::Run& request);

  // Runs the reference on the problem's own inputs, and makes sure that it can tell right from
  // wrong.
  void Prepare();
  // Whether it still holds the problem's own inputs and tolerances.
  bool is_original() const { return is_original_; }
  // Whether making another would take longer than a few trials.
  bool is_slow_to_make() const;
  // Whether Redraw gives other inputs.
  bool can_redraw() const;
  // Whether each output is small beside the inputs, so that spikes would reveal what it leaves out.
  bool reduces() const;
  // False if the reference is not finite on the new inputs, which are then of no use. Inputs other
  // than uniform ones change the tolerances for good.
  bool Redraw(Draw draw);

  // Whether the inputs and the reference are as they were. Another problem's candidate may have
  // written over them.
  bool Intact();

  // Runs `candidate` from a fresh start within `deadline_seconds`, and checks what it did.
  void Verify(Candidate& candidate, Surroundings surroundings, double deadline_seconds);
  void PoisonOutputs();
  // Checks what the last run did.
  void Check(Candidate& candidate);

  std::vector<Operand>& operands() { return operands_; }
  size_t device_bytes() const;
  // Wall time of one run, or nothing if the expected outputs came from files.
  std::optional<double> reference_seconds() const { return reference_seconds_; }

 private:
  using Readings = std::vector<Harness::Reading>;

  bool TrustsReference() const;
  void Surround(Surroundings surroundings);
  void FillInputs(Draw draw);
  void Seal();
  void RunReference(uint64_t poison);
  void ComputeExpected(Draw draw);
  std::optional<std::string> FindFlaw(uint64_t poison, bool finiteness_only);
  void StudyOtherDraws();
  // Throws on damage, and returns the first mismatch.
  std::optional<std::string> Inspect(Candidate* candidate);
  Readings Read(Candidate* candidate);

  Harness& harness_;
  Watchdog& watchdog_;
  const uint64_t seed_;
  const bool exact_on_integers_;
  const bool is_brief_;
  const double timeout_seconds_;
  bool is_original_ = true;
  Draw draw_;
  std::vector<Operand> operands_;
  std::unique_ptr<Candidate> reference_;
  std::optional<double> reference_seconds_;
};

}  // namespace tuner
