#include "server/tasks/convolution.h"

#include <algorithm>
#include <utility>

#include "common/data/elements.h"
#include "server/tasks/convolution_sizes.h"
#include "server/tasks/convolution_sources.h"
#include "server/tasks/convolution_space.h"

namespace tuner {
namespace {

using NamedSizes = std::vector<std::pair<std::string, int64_t>>;

// The tuned kernel's macros, in the order of the reference kernel's arguments.
NamedSizes Dimensions(const ConvolutionSizes& s) {
  return {{"BATCH", s.batch},       {"IN_C", s.in_channels},      {"IN_H", s.y.in},
          {"IN_W", s.x.in},         {"OUT_C", s.out_channels},    {"OUT_H", s.y.out()},
          {"OUT_W", s.x.out()},     {"FILTER_H", s.y.filter},     {"FILTER_W", s.x.filter},
          {"PAD_H", s.y.pad},       {"PAD_W", s.x.pad},           {"STRIDE_H", s.y.stride},
          {"STRIDE_W", s.x.stride}, {"DILATION_H", s.y.dilation}, {"DILATION_W", s.x.dilation}};
}

GemmShape AsGemm(const ConvolutionSizes& s) {
  return {.m = static_cast<double>(s.pixels()),
          .n = static_cast<double>(s.out_channels),
          .k = static_cast<double>(s.terms()),
          .a_width = s.in_channels % 4 == 0 ? 4.0 : 1.0,
          .a_padded = s.y.pad + s.x.pad > 0};
}

uint64_t Count(double whole) { return static_cast<uint64_t>(whole); }

v1::Buffer MakeBuffer(const char* name, v1::Buffer::Role role, uint64_t count,
                      v1::DataType type = v1::DATA_TYPE_F32) {
  v1::Buffer buffer;
  buffer.set_name(name);
  buffer.set_role(role);
  buffer.set_count(count);
  buffer.set_type(type);
  return buffer;
}

v1::Buffer RandomInput(const char* name, uint64_t count) {
  v1::Buffer buffer = MakeBuffer(name, v1::Buffer::ROLE_INPUT, count);
  buffer.mutable_fill()->mutable_random()->set_low(-1);
  buffer.mutable_fill()->mutable_random()->set_high(1);
  return buffer;
}

void Define(v1::Module& module, const std::string& name, const auto& body) {
  v1::Module::Macro& macro = *module.add_macros();
  macro.set_name(name);
  macro.set_body(fmt::to_string(body));
}

// Makes `step` launch `kernel`, which it adds to the program's last module.
v1::Launch& Call(v1::Program& program, v1::Step& step, const char* kernel, v1::Extent grid,
                 uint64_t threads, std::initializer_list<const char*> buffers) {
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

// Adds the module of a kernel that strides over `count` elements, and makes `step` launch it.
v1::Launch& CallElementwise(v1::Program& program, v1::Step& step, std::string_view file,
                            const char* kernel, uint64_t count,
                            std::initializer_list<const char*> buffers) {
  constexpr uint64_t kThreads = 64;
  constexpr uint64_t kMaxBlocks = 65535;
  v1::Module& module = *program.add_modules();
  *module.mutable_source() = KernelSource(file);
  Define(module, "THREADS", kThreads);
  const uint64_t blocks = std::min((count + kThreads - 1) / kThreads, kMaxBlocks);
  return Call(program, step, kernel, MakeExtent(blocks), kThreads, buffers);
}

v1::Problem MakeProblem(const ConvolutionSizes& sizes) {
  v1::Problem problem;
  *problem.add_buffers() = RandomInput("input", sizes.input_count());
  *problem.add_buffers() = RandomInput("weights", sizes.weight_count());
  v1::Buffer& output = *problem.add_buffers() =
      MakeBuffer("output", v1::Buffer::ROLE_OUTPUT, sizes.output_count());
  output.mutable_allow()->set_constant(sizes.output_count() == 1 || !sizes.y.ReachesInput() ||
                                       !sizes.x.ReachesInput());
  problem.set_exact_on_integers(true);

  v1::Program& reference = *problem.mutable_reference();
  v1::Launch& launch =
      CallElementwise(reference, *reference.add_steps(), "convolution_reference.h", "Reference",
                      sizes.output_count(), {"output", "input", "weights"});
  for (const auto& [name, size] : Dimensions(sizes)) {
    launch.add_arguments()->set_value(BytesOf(static_cast<int32_t>(size)));
  }
  return problem;
}

void AddPacking(v1::Program& program, const GemmShape& shape, const Tiling<double>& t) {
  const uint64_t count = Count(t.tiles_n * t.tile_n * t.padded_k);
  *program.add_buffers() = MakeBuffer("packed", v1::Buffer::ROLE_WORKSPACE, count);
  v1::Launch& launch = CallElementwise(program, *program.add_setup(), "pack.h", "Pack", count,
                                       {"packed", "weights"});
  launch.add_arguments()->set_value(BytesOf(count));
  for (const double size : {shape.n, shape.k, t.tile_n, t.padded_k}) {
    launch.add_arguments()->set_value(BytesOf(static_cast<uint32_t>(size)));
  }
}

// Launches the product, from the program's last module.
void AddProduct(v1::Program& program, const Tiling<double>& t, v1::Backend backend) {
  const uint64_t tiles = Count(t.tiles);
  const uint64_t threads = Count(t.threads);
  v1::Launch& multiply =
      Call(program, *program.add_steps(), "Multiply", MakeExtent(tiles, Count(t.splits)), threads,
           {"output", "input", "packed"});
  if (backend == v1::BACKEND_CUDA) multiply.set_shared_bytes(Count(t.shared_vectors * 16));
  if (t.splits == 1 || t.sum == kSumByCluster) return;

  *program.add_buffers() =
      MakeBuffer("parts", v1::Buffer::ROLE_WORKSPACE, Count(t.blocks * t.vectors * 4));
  multiply.add_arguments()->set_buffer("parts");
  if (t.sum == kSumByLaunch) {
    Call(program, *program.add_steps(), "SumParts", MakeExtent(tiles, Count(t.owned)), threads,
         {"output", "parts"});
  } else {
    v1::Buffer& arrivals = *program.add_buffers() =
        MakeBuffer("arrivals", v1::Buffer::ROLE_STATE, tiles, v1::DATA_TYPE_U32);
    arrivals.mutable_fill()->set_element(BytesOf(uint32_t{0}));
    multiply.add_arguments()->set_buffer("arrivals");
  }
}

// The tuned module, less the macros of a configuration.
v1::Module ModuleFor(const ConvolutionSizes& sizes, const v1::DeviceProfile& device) {
  v1::Module module;
  *module.mutable_source() = KernelSource("convolution.h");
  for (const auto& [name, size] : Dimensions(sizes)) Define(module, name, size);
  Define(module, "GEMM_M", sizes.pixels());
  Define(module, "GEMM_N", sizes.out_channels);
  Define(module, "GEMM_K", sizes.terms());
  Define(module, "A_WIDTH", Count(AsGemm(sizes).a_width));
  Define(module, "INDEX",
         std::max(sizes.input_count(), sizes.output_count()) > INT32_MAX ? "u64" : "u32");
  Define(module, "ASYNC_COPY", HasAsyncCopy(device) ? 1 : 0);
  return module;
}

}  // namespace

void ValidateConvolution(const v1::Convolution& convolution) {
  [[maybe_unused]] const ConvolutionSizes sizes(convolution);
}

Task MakeConvolutionTask(const v1::Convolution& convolution, const v1::DeviceProfile& device) {
  const ConvolutionSizes sizes(convolution);
  const GemmShape shape = AsGemm(sizes);
  GemmSpace gemm = MakeGemmSpace(shape, device);

  auto build = [shape, space = gemm.space, common = ModuleFor(sizes, device),
                backend = device.backend()](const std::vector<Value>& values) {
    const Tiling<double> tiling(shape, Choice<double>::From([&](size_t p) {
                                  return static_cast<double>(std::get<int64_t>(values.at(p)));
                                }));
    v1::Program program;
    AddPacking(program, shape, tiling);
    v1::Module& module = *program.add_modules() = common;
    for (size_t p = 0; p < values.size(); ++p)
      Define(module, space->parameters()[p].name, ToString(values[p]));
    Define(module, "UNROLLED_K", Count(UnrolledTerms(tiling)));
    Define(module, "SHARED_VECTORS", Count(tiling.shared_vectors));
    Define(module, "INBOX_VECTORS", Count(tiling.inbox_vectors));
    AddProduct(program, tiling, backend);
    return program;
  };

  return {
      .name = sizes.Name(),
      .flops = 2 * shape.m * shape.n * shape.k,
      .problem = MakeProblem(sizes),
      .family = {"convolution_f32_nhwc", gemm.space, std::move(gemm.features), std::move(build)},
      .baseline = std::move(gemm.favourite),
      .shape = {shape.m, shape.n, shape.k, static_cast<double>(sizes.y.filter * sizes.x.filter)},
      .blobs = KernelBlobs()};
}

}  // namespace tuner
