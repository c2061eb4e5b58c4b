#pragma once

namespace tuner {

// How long the reference, the baseline and a runner's own kernels may take, unless a job's timeout
// is longer still.
inline constexpr double kPatientSeconds = 120;

}  // namespace tuner
