#pragma once

#include <optional>
#include <string>

#include "tuner/v1/job.pb.h"

namespace tuner {

// The work as a call of that library, for the Problem that MakeTask gives it. An empty `solution`
// is the library's default choice. Nothing if the library is known not to do such work.
std::optional<v1::Program> LibraryProgram(const v1::Work& work, const std::string& library,
                                          const std::string& solution);

}  // namespace tuner
