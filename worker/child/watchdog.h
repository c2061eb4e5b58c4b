#pragma once

#include <optional>

#include "common/base/error.h"
#include "common/data/deadlines.h"
#include "tuner/v1/child.pb.h"

namespace tuner {

// Tells the daemon who is to blame if the runner dies now, and how long to wait before killing it.
class Watchdog {
 public:
  void BlameNobody();
  // It gets `seconds`, if that is longer than usual.
  void BlameReference(double seconds);
  void BlameEntry(int entry);

  // Keeps the culprit and sets a new deadline, from now.
  void Allow(double seconds);

  const v1::Phase& phase() const { return phase_; }

 private:
  v1::Phase phase_;
};

// The current culprit has failed, in a way that the runner could see for itself.
class Failure : public Error {
 public:
  enum class Damage { kNone, kToMemory };

  Failure(v1::Outcome outcome, std::string_view detail, Damage damage = Damage::kNone)
      : Error("{}", detail), outcome_(outcome), damage_(damage) {}

  v1::Outcome outcome() const { return outcome_; }
  // A program that wrote outside its buffers may have written anywhere.
  Damage damage() const { return damage_; }

 private:
  v1::Outcome outcome_;
  Damage damage_;
};

}  // namespace tuner
