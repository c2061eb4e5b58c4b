// T1, the job format of Kernel Tuner, KTT and BAT.
#pragma once

#include "client/formats/input.h"
#include "client/formats/yaml.h"

namespace tuner {

bool IsT1Job(const Field& root);

// Throws InputError.
Input ReadT1Job(const Field& root);

}  // namespace tuner
