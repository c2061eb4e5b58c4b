#include "common/device/kernel_symbols.h"

#include <algorithm>
#include <boost/core/demangle.hpp>
#include <string_view>

namespace tuner {
namespace {

// "ops::scale" of "void ops::scale<float, 4>(float*)".
std::string_view BaseName(std::string_view name) {
  if (name.starts_with("void ")) name.remove_prefix(5);
  return name.substr(0, name.find_first_of("<("));
}

// ROCm 5 lowers a name by comparing its text with the demangled symbols, so it finds nothing for
// "scale<float, BLOCK>". It has instantiated the template, though.
std::string OnlyInstance(std::string_view name, const std::vector<v1::CompiledKernel>& kernels) {
  std::vector<std::string> symbols;
  for (const v1::CompiledKernel& kernel : kernels) {
    if (BaseName(boost::core::demangle(kernel.symbol().c_str())) == BaseName(name)) {
      symbols.push_back(kernel.symbol());
    }
  }
  return symbols.size() == 1 ? symbols[0] : "";
}

}  // namespace

v1::CompiledKernel SelectKernel(const TranslationUnit& unit, const std::string& name,
                                std::string symbol,
                                const std::vector<v1::CompiledKernel>& kernels) {
  if (symbol.empty()) symbol = OnlyInstance(name, kernels);
  std::vector<std::string> present;
  for (v1::CompiledKernel kernel : kernels) {
    if (kernel.symbol() == symbol) {
      kernel.set_name(name);
      return kernel;
    }
    present.push_back(boost::core::demangle(kernel.symbol().c_str()));
  }
  throw unit.MissingKernel(name, present);
}

std::string MarkKernel(int index, const std::string& name) {
  // Parameters are macros, so no name here may be one that a user would choose.
  return fmt::format(
      "template <class TunerType, TunerType> __global__ void tuner_mark_{0}() {{}} "
      "template __global__ void tuner_mark_{0}<decltype(&{1}), &{1}>(); "
      "auto* tuner_kernel_{0} = &{1};\n",
      index, name);
}

std::string MarkedSymbol(int index, const std::vector<v1::CompiledKernel>& kernels) {
  const auto spell = [](const v1::CompiledKernel& kernel) {
    return boost::core::demangle(kernel.symbol().c_str());
  };
  const auto mark = std::ranges::find_if(kernels, [&](const v1::CompiledKernel& kernel) {
    return BaseName(spell(kernel)) == fmt::format("tuner_mark_{}", index);
  });
  if (mark == kernels.end()) return "";
  // Such as "void tuner_mark_0<void (*)(float*), &(void scale<float, 4>(float*))>()".
  const std::string spelled = spell(*mark);
  for (const v1::CompiledKernel& kernel : kernels) {
    if (spelled.ends_with("&(" + spell(kernel) + ")>()")) return kernel.symbol();
  }
  return "";
}

}  // namespace tuner
