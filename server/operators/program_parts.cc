#include "server/operators/program_parts.h"

#include <algorithm>

#include "common/data/elements.h"
#include "server/operators/kernel_sources.h"

namespace tuner {

v1::Buffer MakeBuffer(const char* name, v1::Buffer::Role role, uint64_t count, v1::DataType type) {
  v1::Buffer buffer;
  buffer.set_name(name);
  buffer.set_role(role);
  buffer.set_count(count);
  buffer.set_type(type);
  return buffer;
}

v1::Buffer RandomInput(const char* name, uint64_t count, v1::DataType type, double size) {
  v1::Buffer buffer = MakeBuffer(name, v1::Buffer::ROLE_INPUT, count, type);
  buffer.mutable_fill()->mutable_random()->set_low(-size);
  buffer.mutable_fill()->mutable_random()->set_high(size);
  return buffer;
}

void DefineTypes(v1::Module& module, v1::DataType input, v1::DataType output) {
  Define(module, "INPUT_TYPE", v1::DataType_Name(input));
  Define(module, "OUTPUT_TYPE", v1::DataType_Name(output));
}

v1::Launch& Call(v1::Program& program, v1::Step& step, const char* kernel, v1::Extent grid,
                 uint64_t threads, const std::vector<const char*>& buffers) {
  v1::Launch& launch = *step.mutable_launch();
  v1::Module& module = *program.mutable_modules()->rbegin();
  launch.set_module(program.modules_size() - 1);
  launch.set_kernel(module.kernels_size());
  module.add_kernels(kernel);
  *launch.mutable_grid() = std::move(grid);
  *launch.mutable_block() = MakeExtent(threads);
  for (const char* buffer : buffers) launch.add_arguments()->set_buffer(buffer);
  return launch;
}

v1::Launch& CallElementwise(v1::Program& program, v1::Step& step, std::string_view file,
                            const char* kernel, uint64_t count,
                            const std::vector<const char*>& buffers) {
  constexpr uint64_t kThreads = 64;
  constexpr uint64_t kMaxBlocks = 65535;
  v1::Module& module = *program.add_modules();
  *module.mutable_source() = KernelSource(file);
  Define(module, "THREADS", kThreads);
  const uint64_t blocks = std::min((count + kThreads - 1) / kThreads, kMaxBlocks);
  return Call(program, step, kernel, MakeExtent(blocks), kThreads, buffers);
}

}  // namespace tuner
