#pragma once

#include <cstddef>
#include <cstdint>

namespace tuner {

// What bounds a server's memory and the time that it takes to choose a lease.
inline constexpr size_t kMaxRunningJobs = 1000;
inline constexpr uint64_t kMaxTrialsOfJob = 10'000'000;

}  // namespace tuner
