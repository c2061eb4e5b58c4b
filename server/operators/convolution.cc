#include "server/operators/convolution.h"

#include <algorithm>
#include <utility>

#include "common/data/elements.h"
#include "server/operators/convolution_sizes.h"
#include "server/operators/kernel_sources.h"
#include "server/operators/product_program.h"
#include "server/operators/product_space.h"
#include "server/operators/program_parts.h"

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

ProductShape ShapeOf(const ConvolutionSizes& s) {
  return {.m = static_cast<double>(s.pixels()),
          .n = static_cast<double>(s.out_channels),
          .k = static_cast<double>(s.terms()),
          .a = {.k_major = true, .piece_bytes = s.in_channels % 4 == 0 ? 16.0 : 4.0},
          .b = {.k_major = false, .piece_bytes = 16},
          .is_convolution = true};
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

void AddPacking(v1::Program& program, const ProductShape& shape, const Tiling<double>& t) {
  const uint64_t count = Count(t.tiles_n * t.tile_n * t.padded_k);
  *program.add_buffers() = MakeBuffer("packed", v1::Buffer::ROLE_WORKSPACE, count);
  v1::Launch& launch = CallElementwise(program, *program.add_setup(), "pack.h", "Pack", count,
                                       {"packed", "weights"});
  launch.add_arguments()->set_value(BytesOf(count));
  for (const double size : {shape.n, shape.k, t.tile_n, t.padded_k}) {
    launch.add_arguments()->set_value(BytesOf(static_cast<uint32_t>(size)));
  }
}

ProductCall CallOf(const ConvolutionSizes& sizes) {
  v1::Module module;
  *module.mutable_source() = KernelSource("convolution.h");
  for (const auto& [name, size] : Dimensions(sizes)) Define(module, name, size);
  return {.module = std::move(module),
          .output_type = v1::DATA_TYPE_F32,
          .largest_count = std::max(sizes.input_count(), sizes.output_count()),
          .outputs = {"output"},
          .a = "input",
          .b = "packed"};
}

}  // namespace

void ValidateConvolution(const v1::Convolution& convolution) {
  [[maybe_unused]] const ConvolutionSizes sizes(convolution);
}

Task MakeConvolutionTask(const v1::Convolution& convolution, const v1::DeviceProfile& device) {
  const ConvolutionSizes sizes(convolution);
  const ProductShape shape = ShapeOf(sizes);
  const Machine machine(device, shape.type);
  ProductSpace product = MakeProductSpace(shape, machine);

  auto build = [shape, machine, space = product.space,
                call = CallOf(sizes)](const std::vector<Value>& values) {
    const Tiling<double> tiling(shape, machine, ChoiceOf(*space, values));
    v1::Program program;
    AddPacking(program, shape, tiling);
    AddProduct(program, shape, machine, tiling, call);
    return program;
  };

  return {
      .name = sizes.Name(),
      .flops = 2 * shape.m * shape.n * shape.k,
      .problem = MakeProblem(sizes),
      .family = {"convolution_f32_nhwc", product.space, std::move(product.features),
                 std::move(build)},
      .baseline = std::move(product.favourite),
      .shape = {shape.m, shape.n, shape.k, static_cast<double>(sizes.y.filter * sizes.x.filter)},
      .blobs = KernelBlobs()};
}

}  // namespace tuner
