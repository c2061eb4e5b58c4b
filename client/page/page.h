#pragma once

#include <string>

#include "client/page/history.h"

namespace tuner {

// One HTML page that needs no other file and runs no script. `rerun` is the command line that runs
// a trial again, but for the trial's number.
std::string RenderPage(const v1::JobStatus& job, const JobHistory& history,
                       const std::string& rerun);

}  // namespace tuner
