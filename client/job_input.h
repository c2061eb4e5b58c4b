#pragma once

#include "client/options.h"

namespace tuner {

// The job that the command line describes. Everything that can be refused without a server is
// refused here, with an InputError.
Input ReadJob(const Options& options);

}  // namespace tuner
