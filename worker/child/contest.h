#pragma once

#include <list>
#include <memory>
#include <vector>

#include "worker/child/sampler.h"
#include "worker/child/testbed.h"

namespace tuner {

// One lease's programs on a testbed: a trial or a playoff. It owns all that they put on the device,
// so a caller that catches a fault can exit without calling into a broken runtime.
class Contest {
 public:
  Contest(Harness& harness, Watchdog& watchdog, Testbed& testbed,
          const v1::ChildRequest::Run& request);

  // Throws Failure or DeviceError; the watchdog then knows the culprit. A playoff leaves the
  // testbed with other inputs.
  v1::LeaseResult::Passed Run();

 private:
  struct Entry {
    std::unique_ptr<Candidate> candidate;
    std::unique_ptr<Sampler> sampler;
    double estimate_us = 0;
    std::vector<double> samples_us;
  };

  // Every program, loaded and bound to one testbed.
  struct Heat {
    std::unique_ptr<Testbed> own_testbed;
    Testbed* testbed;
    std::vector<Entry> entries;
  };

  void Admit(Heat& heat);
  void TimeTrial(Heat& heat);
  void RunPlayoff();
  void TimeRounds(Heat& heat, uint64_t seed);
  void CheckOnSpecialInputs(Heat& heat, uint64_t seed);
  void VerifyAll(Heat& heat, Surroundings surroundings);

  Harness& harness_;
  Watchdog& watchdog_;
  const v1::ChildRequest::Run& request_;
  const v1::Lease& lease_;
  const double deadline_seconds_;
  std::list<Heat> heats_;
};

}  // namespace tuner
