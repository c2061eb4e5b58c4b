#pragma once

#include <cstddef>
#include <cstdint>

namespace tuner {

// What bounds a server's memory and the time that it takes to choose a lease.
inline constexpr size_t kMaxRunningJobs = 1000;
inline constexpr uint64_t kMaxTrialsOfJob = 10'000'000;
// A task's space and model take most of a MiB, so a larger job's tasks wait for their turn.
inline constexpr size_t kMaxOpenSearches = 256;

// Of one lease. A device waits longer after each decline, so these take about a minute to reach.
inline constexpr int kMaxDeclines = 14;

}  // namespace tuner
