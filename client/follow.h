#pragma once

#include "client/session.h"

namespace tuner {

enum class OnInterrupt { kPause, kLeaveRunning };

struct Followed {
  // The last that is known.
  v1::JobStatus job;
  // What a local server had no worker for. None will come, so the job was paused.
  std::string lacking;
};

// Shows a job's progress until it stops running or the user interrupts, through any number of
// restarts of the server.
Followed Follow(Session& session, uint64_t job, OnInterrupt on_interrupt);

}  // namespace tuner
