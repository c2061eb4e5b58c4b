#pragma once

#include "tuner/v1/child.pb.h"

namespace tuner {

// Replaces this process, which is already confined, by a job's program. If that cannot be started,
// it says why and exits with 127, as a shell would.
[[noreturn]] void Execute(const v1::ChildRequest::Execute& request);

}  // namespace tuner
