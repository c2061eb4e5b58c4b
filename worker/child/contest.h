#pragma once

#include <list>
#include <memory>
#include <string>
#include <vector>

#include "worker/child/testbed.h"
#include "worker/child/timer.h"

namespace tuner {

// One lease's programs on a testbed: a trial or a playoff. It owns all that they put on the device,
// so a caller that catches a fault can exit without calling into a broken runtime.
class Contest {
 public:
  Contest(Harness& harness, Watchdog& watchdog, Testbed& testbed,
          const v1::ChildRequest::Run& request);

  // Throws Failure or DeviceError; the watchdog then knows the culprit. A playoff may leave the
  // testbed with other inputs.
  v1::LeaseResult::Passed Run();

 private:
  struct Entry {
    // Among the lease's programs.
    int index;
    std::unique_ptr<Candidate> candidate;
    std::unique_ptr<Timer> timer;
    double estimate_us = 0;
    std::vector<double> samples_us;
  };

  // Every program that is supported, loaded and bound to one testbed.
  struct Heat {
    std::unique_ptr<Testbed> own_testbed;
    Testbed* testbed;
    std::vector<Entry> entries;
  };

  void Admit(Heat& heat);
  void Load(Heat& heat, int index);
  void AskLibraries(const Heat& heat);
  void TimeTrial(Heat& heat);
  void RunPlayoff();
  void RunBriefPlayoff(Heat& heat);
  bool Relocates() const;
  void TimeRounds(Heat& heat, uint64_t seed);
  void TimeOnce(Heat& heat, Entry& entry, bool checks);
  void CheckOnSpecialInputs(Heat& heat, uint64_t seed);
  void VerifyAll(Heat& heat, Surroundings surroundings, bool exactly = false);

  Harness& harness_;
  Watchdog& watchdog_;
  const v1::ChildRequest::Run& request_;
  const v1::Lease& lease_;
  const double deadline_seconds_;
  std::list<Heat> heats_;
  v1::LeaseResult::Passed passed_;
};

}  // namespace tuner
