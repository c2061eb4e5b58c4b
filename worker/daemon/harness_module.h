#pragma once

#include <string>

#include "tuner/v1/program.pb.h"

namespace tuner {

// The kernels with which a runner fills and checks buffers, and the module that compiles them.
std::string HarnessSource();
v1::Module HarnessModule();

}  // namespace tuner
