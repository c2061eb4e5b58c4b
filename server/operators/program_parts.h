// Pieces of the operators' programs.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/v1/program.pb.h"

namespace tuner {

inline uint64_t Count(double whole) { return static_cast<uint64_t>(whole); }

v1::Buffer MakeBuffer(const char* name, v1::Buffer::Role role, uint64_t count,
                      v1::DataType type = v1::DATA_TYPE_F32);

// Uniform in [-size, size).
v1::Buffer RandomInput(const char* name, uint64_t count, v1::DataType type = v1::DATA_TYPE_F32,
                       double size = 1);

void Define(v1::Module& module, const std::string& name, const auto& body) {
  v1::Module::Macro& macro = *module.add_macros();
  macro.set_name(name);
  macro.set_body(fmt::to_string(body));
}

// What server/kernels/elements.h asks for.
void DefineTypes(v1::Module& module, v1::DataType input, v1::DataType output);

// Defines INDEX as an unsigned type that holds any offset among `count` elements.
inline void DefineIndex(v1::Module& module, int64_t count) {
  Define(module, "INDEX", count > INT32_MAX ? "u64" : "u32");
}

// Makes `step` launch `kernel`, which it adds to the program's last module.
v1::Launch& Call(v1::Program& program, v1::Step& step, const char* kernel, v1::Extent grid,
                 uint64_t threads, const std::vector<const char*>& buffers);

// Adds the module of a kernel whose blocks of 64 stride over `count` items, and makes `step`
// launch it.
v1::Launch& CallElementwise(v1::Program& program, v1::Step& step, std::string_view file,
                            const char* kernel, uint64_t count,
                            const std::vector<const char*>& buffers);

}  // namespace tuner
