#include "server/operators/convolution.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "common/data/elements.h"
#include "server/operators/convolution_parts.h"
#include "server/operators/convolution_problem.h"
#include "server/operators/depthwise.h"
#include "server/operators/kernel_sources.h"
#include "server/operators/product_program.h"
#include "server/operators/product_space.h"
#include "server/operators/program_parts.h"

namespace tuner {
namespace {

// The input, as the product reads it.
struct Input {
  int64_t count(const ConvolutionSizes& s) const {
    return s.input_count() / s.group_channels() * group_channels;
  }

  // Whether it is a copy that a timed step makes first.
  bool arranged;
  bool nchw;
  int64_t group_channels;
  int64_t piece_bytes;
};

Input InputOf(const ConvolutionSizes& s) {
  const auto bytes = static_cast<int64_t>(SizeOf(s.type));
  const int64_t channels = s.group_channels();
  const int64_t neighbours = !s.nchw ? channels : s.is_pointwise() ? s.y.in * s.x.in : 1;
  const int64_t piece_bytes = std::gcd(neighbours * bytes, 16);
  if (piece_bytes > 2) return {false, s.nchw, channels, piece_bytes};
  // Gathering two bytes at a time costs more than a copy does, and cannot be asynchronous.
  const int64_t padded = channels <= 2 ? 2 : channels <= 4 ? 4 : (channels + 7) / 8 * 8;
  return {true, false, padded, std::gcd(padded * bytes, 16)};
}

ProductShape ShapeOf(const ConvolutionSizes& s, const Input& input, const Machine& machine) {
  const int64_t filters = s.out_channels / s.groups;
  return {.m = static_cast<double>(s.pixels()),
          .n = static_cast<double>(filters),
          .k = static_cast<double>(s.taps() * input.group_channels),
          .batch = static_cast<double>(s.groups),
          .type = s.type,
          .a = {.k_major = !input.nchw, .piece_bytes = static_cast<double>(input.piece_bytes)},
          // Matrix instructions take several terms of a column at once, and plain ones the reverse.
          .b = {.k_major = machine.instruction != MatrixInstruction::kNone, .piece_bytes = 16},
          .gathered_a = input.nchw || !s.is_pointwise(),
          .packed_b = true,
          .constant_b = true};
}

void AddArranging(v1::Program& program, const ConvolutionSizes& s, const Input& input) {
  const int64_t count = input.count(s);
  *program.add_buffers() = MakeBuffer("arranged", v1::Buffer::ROLE_WORKSPACE, count, s.type);
  CallElementwise(program, *program.add_steps(), "arrange.h", "Arrange",
                  count * 2 / input.piece_bytes, {"arranged", "input"})
      .set_overlaps(true);
  v1::Module& module = *program.mutable_modules()->rbegin();
  DefineIndex(module, count);
  Define(module, "BATCH", s.batch);
  Define(module, "PIXELS", s.y.in * s.x.in);
  Define(module, "GROUPS", s.groups);
  Define(module, "GROUP_C", s.group_channels());
  Define(module, "PADDED_C", input.group_channels);
  Define(module, "INPUT_NCHW", static_cast<int>(s.nchw));
}

v1::Program Build(const ConvolutionSizes& s, const Machine& machine, const Choice<double>& choice) {
  const Input input = InputOf(s);
  const ProductShape shape = ShapeOf(s, input, machine);
  const Tiling<double> t(shape, machine, choice);
  const double run = shape.b.k_major ? t.tile_k : 1;
  v1::Program program;
  AddPacking(program, s,
             {.groups = s.groups,
              .padded_channels = input.group_channels,
              .tiles = static_cast<int64_t>(t.tiles_n),
              .rounds = static_cast<int64_t>(t.padded_k / run),
              .tile_n = static_cast<int64_t>(t.tile_n),
              .tile_k = static_cast<int64_t>(run)});
  if (input.arranged) AddArranging(program, s, input);
  v1::Module module =
      ConvolutionModule("convolution.h", s, s.groups * input.group_channels, input.nchw);
  Define(module, "A_GATHERED", static_cast<int>(shape.gathered_a));
  AddProduct(program, shape, machine, t,
             {.module = std::move(module),
              .output_type = s.type,
              .largest_count = std::max(input.count(s), s.output_count()),
              .outputs = OutputBuffers(s),
              .a = input.arranged ? "arranged" : "input",
              .b = "packed"});
  return program;
}

void UseProduct(Task& task, const ConvolutionSizes& s, const Machine& machine) {
  ProductSpace product = MakeProductSpace(ShapeOf(s, InputOf(s), machine), machine);
  task.family.space = product.space;
  task.family.features = std::move(product.features);
  task.family.build = [s, machine, space = product.space](const std::vector<Value>& values) {
    return Build(s, machine, ChoiceOf(*space, values));
  };
  task.baseline = std::move(product.favourite);
}

}  // namespace

void ValidateConvolution(const v1::Convolution& convolution) {
  [[maybe_unused]] const ConvolutionSizes sizes(convolution);
}

Task MakeConvolutionTask(const v1::Convolution& convolution, const v1::DeviceProfile& device) {
  const ConvolutionSizes s(convolution);
  const Machine machine(device, s.type);
  Task task;
  task.name = s.Name();
  task.flops = 2 * static_cast<double>(s.output_count()) * static_cast<double>(s.terms());
  task.problem = MakeConvolutionProblem(s);
  for (const int64_t size : {s.pixels(), s.out_channels, s.terms(), s.taps()}) {
    task.shape.push_back(static_cast<double>(size));
  }
  task.blobs = KernelBlobs();
  task.family.name = fmt::format("{}_{}_{}", IsDepthwise(s) ? "depthwise" : "convolution",
                                 SizeOf(s.type) == 4 ? "f32" : "16bit", s.nchw ? "nchw" : "nhwc");
  (IsDepthwise(s) ? UseDepthwise : UseProduct)(task, s, machine);
  return task;
}

}  // namespace tuner
