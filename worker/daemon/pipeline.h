#pragma once

#include <atomic>

#include "worker/daemon/station.h"

namespace tuner {

// Takes one lease through fetching, compiling, the device's limits and the runner, and waits for
// its result. `station` is null if the lease only compiles. Throws if the host fails.
v1::LeaseResult Perform(const v1::Lease& lease, const std::atomic<bool>& revoked, Scratch& scratch,
                        Compilers& compilers, Station* station);

}  // namespace tuner
