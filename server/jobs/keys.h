// The names under which the store keeps a task's results.
#pragma once

#include <string>

#include "server/jobs/entrants.h"

namespace tuner {

// It covers everything that could change a trial. `own_default` names the built-in sources.
std::string SearchKey(const Entrants& entrants, const v1::Program& own_default,
                      const v1::DeviceInfo& device, const v1::JobOptions& options,
                      const std::string& variant);

// The same for one piece of work on one model of device, whatever the toolchain.
std::string WinnerIdentity(const v1::Work& work, const v1::DeviceProfile& device,
                           const v1::JobOptions& options);

}  // namespace tuner
