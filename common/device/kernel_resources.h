#pragma once

#include <string_view>
#include <vector>

#include "tuner/v1/program.pb.h"

namespace tuner {

// Both return every kernel, with its symbol and resources but no name.

// Throws a CompileError if `object` is not an ELF file with AMD's metadata note.
std::vector<v1::CompiledKernel> ReadAmdKernels(std::string_view object);

// From what NVIDIA's assembler prints when given -v.
std::vector<v1::CompiledKernel> ReadPtxasKernels(std::string_view log);

}  // namespace tuner
