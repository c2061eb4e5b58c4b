#include "server/operators/gemm.h"

#include <algorithm>
#include <numeric>

#include "common/data/elements.h"
#include "server/operators/gemm_problem.h"
#include "server/operators/kernel_sources.h"
#include "server/operators/product_program.h"
#include "server/operators/product_space.h"
#include "server/operators/program_parts.h"
#include "server/operators/size_limits.h"

namespace tuner {
namespace {

// The most bytes that can be loaded at once anywhere in the matrices.
int64_t PieceBytes(const MatrixLayout& layout, v1::DataType type) {
  const int64_t elements = std::gcd(std::gcd(layout.length, layout.leading), layout.stride);
  return std::gcd(elements * static_cast<int64_t>(SizeOf(type)), 16);
}

ProductShape ShapeOf(const GemmSizes& s) {
  return {.m = static_cast<double>(s.m),
          .n = static_cast<double>(s.n),
          .k = static_cast<double>(s.k),
          .batch = static_cast<double>(s.batch),
          .type = s.type,
          .a = {!s.a.column_major, static_cast<double>(PieceBytes(s.a, s.type))},
          .b = {s.b.column_major, static_cast<double>(PieceBytes(s.b, s.type))},
          .constant_b = s.constant_b,
          .open_m = s.open_m};
}

// A or B, as the tuned kernel reads it.
struct Operand {
  char letter;
  const char* buffer;
  const char* aligned_buffer;
  bool k_major;
  MatrixLayout layout;
  // Its lines are as many as the kernel's argument `m` says.
  bool open;
};

// Dense, with lines that start on 16 bytes, or on a line of the cache if they are long.
MatrixLayout Aligned(MatrixLayout layout, int64_t element_bytes) {
  const int64_t step = (layout.length * element_bytes > 512 ? 128 : 16) / element_bytes;
  layout.length = layout.leading = (layout.length + step - 1) / step * step;
  layout.stride = layout.matrices == 1 ? 0 : layout.lines * layout.leading;
  return layout;
}

// Adds a timed step that copies the operands which are not aligned, and points them at the copies.
void AddAligning(v1::Program& program, const GemmSizes& s, std::span<Operand> operands) {
  const v1::DataType type = s.type;
  const auto element_bytes = static_cast<int64_t>(SizeOf(type));
  std::vector<const char*> buffers;
  v1::Module macros;
  int64_t most = 0;
  for (Operand& operand : operands) {
    if (PieceBytes(operand.layout, type) == 16) continue;
    const MatrixLayout from = operand.layout;
    operand.layout = Aligned(from, element_bytes);
    // The grid does not follow an open M.
    most = std::max(most, operand.open ? int64_t{1} << 20 : operand.layout.count());
    *program.add_buffers() = MakeBuffer(operand.aligned_buffer, v1::Buffer::ROLE_WORKSPACE,
                                        operand.layout.count(), type);
    buffers.insert(buffers.end(), {operand.aligned_buffer, operand.buffer});
    operand.buffer = operand.aligned_buffer;
    Define(macros, fmt::format("{}_SHAPE", operand.letter),
           fmt::format("{}, {}, {}, {}, {}, {}", from.matrices, from.stride,
                       operand.open ? "m" : fmt::to_string(from.lines), from.leading, from.length,
                       operand.layout.length));
  }
  // Two pieces of 16 bytes for each thread.
  v1::Launch& launch = CallElementwise(program, *program.add_steps(), "align.h", "Align",
                                       (most * element_bytes + 31) / 32, buffers);
  launch.mutable_grid()->set_y(buffers.size() / 2);
  launch.set_overlaps(true);
  Define(macros, "OPEN_M", static_cast<int>(s.open_m));
  DefineTypes(macros, type, type);
  program.mutable_modules()->rbegin()->MergeFrom(macros);
}

v1::Module ModuleOf(const GemmSizes& s, std::span<const Operand> operands) {
  v1::Module module;
  *module.mutable_source() = KernelSource("gemm.h");
  for (const Operand& operand : operands) {
    const MatrixLayout& layout = operand.layout;
    const std::string prefix = {operand.letter, '_'};
    if (!operand.open) {
      Define(module, prefix + "ROWS", operand.k_major ? layout.lines : layout.length);
    }
    Define(module, prefix + "TERMS", operand.k_major ? layout.length : layout.lines);
    Define(module, prefix + "LEADING", layout.leading);
    Define(module, prefix + "STRIDE", layout.stride);
  }
  Define(module, "D_LEADING", s.d.leading);
  Define(module, "D_STRIDE", s.d.stride);
  if (s.alpha != 1) Define(module, "ALPHA", fmt::format("({:.9e}f)", s.alpha));
  if (s.has_c()) Define(module, "BETA", fmt::format("({:.9e}f)", s.beta));
  if (s.bias != v1::Gemm::BIAS_NONE) Define(module, v1::Gemm::Bias_Name(s.bias), 1);
  if (s.activation != v1::Gemm::ACTIVATION_NONE) {
    Define(module, "ACTIVATION", v1::Gemm::Activation_Name(s.activation));
  }
  return module;
}

v1::Program Build(const GemmSizes& s, const Machine& machine, const Choice<double>& choice) {
  const ProductShape shape = ShapeOf(s);
  Operand operands[] = {{'A', "a", "aligned_a", shape.a.k_major, s.a, s.open_m},
                        {'B', "b", "aligned_b", shape.b.k_major, s.b, false}};
  v1::Program program;
  if (choice.align == 1) AddAligning(program, s, operands);
  std::vector<const char*> outputs = {"d"};
  if (s.has_c()) outputs.push_back("c");
  if (s.bias_count() > 0) outputs.push_back("bias");
  AddProduct(program, shape, machine, {shape, machine, choice},
             {.module = ModuleOf(s, operands),
              .output_type = s.output_type,
              .largest_count = s.d.count(),
              .outputs = std::move(outputs),
              .a = operands[0].buffer,
              .b = operands[1].buffer});
  if (s.open_m) {
    for (v1::Step& step : *program.mutable_steps()) {
      step.mutable_launch()->add_arguments()->set_value(BytesOf(static_cast<uint32_t>(s.m)));
    }
  }
  return program;
}

}  // namespace

void ValidateGemm(const v1::Gemm& gemm) { [[maybe_unused]] const GemmSizes sizes(gemm); }

Task MakeGemmTask(const v1::Gemm& gemm, const v1::DeviceProfile& device) {
  const GemmSizes sizes(gemm);
  const ProductShape shape = ShapeOf(sizes);
  Task task;
  task.name = sizes.Name();
  task.flops = 2 * shape.batch * shape.m * shape.n * shape.k;
  task.problem = MakeGemmProblem(sizes);
  task.shape = {shape.m, shape.n, shape.k, shape.batch};
  task.blobs = KernelBlobs();
  // fp16 and bf16 have the same kernels but for an instruction's name, so they guide each other.
  task.family.name = fmt::format("gemm_{}bit_{}{}", 8 * SizeOf(sizes.type),
                                 shape.a.k_major ? 't' : 'n', shape.b.k_major ? 'n' : 't');
  if (sizes.only_libraries()) return task;

  const Machine machine(device, sizes.type);
  ProductSpace product = MakeProductSpace(shape, machine);
  task.family.space = product.space;
  task.family.features = std::move(product.features);
  task.family.build = [sizes, machine, space = product.space](const std::vector<Value>& values) {
    return Build(sizes, machine, ChoiceOf(*space, values));
  };
  task.baseline = std::move(product.favourite);
  return task;
}

v1::Program BuildGemm(const v1::Gemm& gemm, const v1::DeviceProfile& device,
                      const v1::Configuration& configuration) {
  const GemmSizes sizes(gemm);
  if (sizes.only_libraries()) throw InputError("only a vendor's library can do {}", sizes.Name());
  const Machine machine(device, sizes.type);
  return Build(sizes, machine, ChoiceOf(ShapeOf(sizes), machine, configuration));
}

GemmGrowth GrowthOfGemm(const v1::Gemm& gemm, const v1::DeviceProfile& device,
                        const v1::Configuration& configuration) {
  // With one row, each count is its own factor.
  v1::Gemm row = gemm;
  row.set_m(1);
  row.set_open_m(true);
  const v1::Program program = BuildGemm(row, device, configuration);
  const Choice<double> choice =
      ChoiceOf(ShapeOf(GemmSizes(row)), Machine(device, row.type()), configuration);
  const uint64_t tile = Count(choice.thread_m * choice.lanes_m);
  constexpr uint64_t kAllRows = uint64_t{1} << kSizeBits;

  GemmGrowth growth;
  for (const v1::Step& step : program.steps()) {
    const bool aligns = choice.align == 1 && growth.grids.empty();
    growth.grids.push_back({aligns ? kAllRows : tile, step.launch().grid().x()});
  }
  for (const v1::Buffer& buffer : program.buffers()) {
    const std::string& name = buffer.name();
    const uint64_t rows = name == "aligned_a" ? 1 : name == "aligned_b" ? kAllRows : tile;
    growth.buffers[name] = {rows, buffer.count()};
  }
  return growth;
}

}  // namespace tuner
