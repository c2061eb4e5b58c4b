#pragma once

#include <atomic>

#include "worker/daemon/station.h"

namespace tuner {

// As Perform, for a lease whose programs are commands. One that only compiles runs the build.
v1::LeaseResult PerformCommands(const v1::Lease& lease, const std::atomic<bool>& revoked,
                                Scratch& scratch, Compilers& compilers, Station* station);

}  // namespace tuner
