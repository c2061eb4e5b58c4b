#pragma once

#include <string>
#include <vector>

#include "client/model_commands.h"
#include "common/package/package.h"

namespace tuner {

// "float32 [1, 3, 224, 224]".
std::string DescribeTensor(const Package& package, const v1::Manifest::Port& port);

// The bytes of each of the package's inputs. Throws InputError for a wrong name, shape or type.
std::vector<std::string> ReadInputs(const Package& package, const RunOptions& run);

}  // namespace tuner
