#pragma once

#include <map>
#include <string>
#include <string_view>

#include "tuner/v1/program.pb.h"

namespace tuner {

// The files of server/kernels, as built into the program, with `main` as the one to compile.
v1::SourceTree KernelSource(std::string_view main);

// Their contents, by hash.
const std::map<std::string, std::string>& KernelBlobs();

}  // namespace tuner
