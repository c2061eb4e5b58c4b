#pragma once

#include <string>
#include <vector>

#include "tuner/v1/status.pb.h"
#include "worker/daemon/scratch.h"

namespace tuner {

// Asks children which compilers and devices this host has, since the daemon loads no GPU library.
// With no `selectors` it keeps every GPU, or OpenCL's CPU devices if there is no GPU; "none" keeps
// nothing. Throws InputError for a selector that matches no device.
v1::WorkerStatus SurveyHost(const std::vector<std::string>& selectors, const Scratch& scratch);

}  // namespace tuner
