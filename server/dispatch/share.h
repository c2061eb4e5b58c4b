#pragma once

#include <algorithm>

namespace tuner {

// The seconds of the fleet that one job has had. The job that has had least goes next, so jobs get
// equal time however much their trials differ in length.
class Share {
 public:
  double used() const { return used_; }

  // Charges for a lease as it is granted, at the job's usual cost, and returns that. `pace` is the
  // most that any job has used: one that is new or was idle may not catch up for long.
  double Charge(double& pace) {
    constexpr double kMostCredit = 2;
    used_ = std::max(used_, pace - kMostCredit) + usual_;
    pace = std::max(pace, used_ - usual_);
    return usual_;
  }

  void Refund(double charged) { used_ -= charged; }

  void Settle(double charged, double seconds) {
    used_ += seconds - charged;
    usual_ += (seconds - usual_) / 4;
  }

 private:
  double used_ = 0;
  double usual_ = 0.05;
};

}  // namespace tuner
