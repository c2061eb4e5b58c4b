#include "worker/child/watchdog.h"

#include <algorithm>

#include "worker/child/link.h"

namespace tuner {

void Watchdog::BlameNobody() {
  phase_.clear_culprit();
  Allow(kPatientSeconds);
}

void Watchdog::BlameReference(double seconds) {
  phase_.set_reference(true);
  Allow(std::max(seconds, kPatientSeconds));
}

void Watchdog::BlameEntry(int entry) {
  phase_.set_entry(entry);
  Allow(kPatientSeconds);
}

void Watchdog::Allow(double seconds) {
  phase_.set_seconds(seconds);
  v1::ChildReply reply;
  *reply.mutable_phase() = phase_;
  SendReply(reply);
}

}  // namespace tuner
