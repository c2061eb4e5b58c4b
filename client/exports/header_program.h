#pragma once

#include <string>

#include "client/exports/header_modules.h"
#include "tuner/v1/export_service.pb.h"

namespace tuner {

// A Program as C++ over client/templates/programs.h.
struct ProgramText {
  std::string functions;
  // The initializer of its `Program`.
  std::string entry;
};

// `number` makes the functions' names distinct. Throws an Error for a step that a header cannot do.
ProgramText WriteProgram(const v1::Built& built, int number, const v1::DeviceProfile& profile,
                         HeaderModules& modules);

}  // namespace tuner
