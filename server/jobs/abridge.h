#pragma once

#include "tuner/v1/status.pb.h"

namespace tuner {

// A job's status, cheap enough to send several times a second. A job of many tasks keeps only their
// names, states, counts and times, and the first one's device.
v1::JobStatus Abridge(const v1::JobStatus& job);

}  // namespace tuner
