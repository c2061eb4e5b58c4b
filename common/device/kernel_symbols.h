#pragma once

#include <string>
#include <vector>

#include "common/device/translation_unit.h"

namespace tuner {

// The one of an object's `kernels` that the source calls `name`. `symbol` is empty if the compiler
// did not say. Throws a CompileError that lists the kernels that there are.
v1::CompiledKernel SelectKernel(const TranslationUnit& unit, const std::string& name,
                                std::string symbol, const std::vector<v1::CompiledKernel>& kernels);

// For a compiler that cannot be asked for a name's symbol. The text instantiates kernel number
// `index`, and beside it an empty kernel whose own symbol spells out the other's.
std::string MarkKernel(int index, const std::string& name);
// Empty if it cannot tell.
std::string MarkedSymbol(int index, const std::vector<v1::CompiledKernel>& kernels);

}  // namespace tuner
