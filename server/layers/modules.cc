#include "server/layers/modules.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "common/data/elements.h"
#include "server/layers/statements.h"
#include "server/operators/kernel_sources.h"
#include "server/operators/program_parts.h"

namespace tuner::layers {
namespace {

constexpr std::pair<std::string_view, std::string_view> kFiles[] = {
    {
        "elements.h",
#include "server/kernels/elements.h.inc"
    },
    {
        "wide_sum.h",
#include "server/kernels/wide_sum.h.inc"
    },
    {
        "layer_attention.h",
#include "server/layers/kernels/layer_attention.h.inc"
    },
    {
        "layer_attention_mma.h",
#include "server/layers/kernels/layer_attention_mma.h.inc"
    },
    {
        "layer_attention_parts.h",
#include "server/layers/kernels/layer_attention_parts.h.inc"
    },
    {
        "layer_lanes.h",
#include "server/layers/kernels/layer_lanes.h.inc"
    },
    {
        "layer_points.h",
#include "server/layers/kernels/layer_points.h.inc"
    },
    {
        "layer_reference.h",
#include "server/layers/kernels/layer_reference.h.inc"
    },
    {
        "layer_values.h",
#include "server/layers/kernels/layer_values.h.inc"
    },
    {
        "layer_words.h",
#include "server/layers/kernels/layer_words.h.inc"
    },
};

const KernelFiles& Sources() {
  static const KernelFiles kSources = HashKernelFiles(kFiles);
  return kSources;
}

void DefineOperand(v1::Module& module, const v1::Layer& layer, char letter, uint32_t input,
                   int64_t length) {
  const View& view = layer.inputs(input);
  Define(module, fmt::format("{}_LINE(line)", letter),
         fmt::format(
             "((GLOBAL const Input*){} + ({} + (i64)c0 * {} + (i64)c1 * {} + (i64)(line) * {}))",
             InputName(input), view.offset(), view.strides(0), view.strides(1), view.strides(2)));
  Define(module, fmt::format("{}_STEP", letter), fmt::format("((i64){})", view.strides(3)));
  Define(module, fmt::format("{}_WIDE", letter), IsAligned(view, length, 4) ? 1 : 0);
}

void DefineAttention(v1::Module& module, const Analysis& a, const Statements& statements) {
  const v1::Layer::Attention& attention = a.layer.attention();
  const v1::DataType type = a.layer.inputs(attention.q()).type();
  DefineTypes(module, type, type);
  int axis = 0;
  for (const char* name : {"BATCH", "HEADS", "QUERIES", "CHANNELS"}) {
    Define(module, name, a.layer.sizes(axis++));
  }
  Define(module, "KEYS", attention.keys());
  Define(module, "DEPTH", attention.depth());
  Define(module, "SCALE", RealLiteral(attention.scale()));
  DefineOperand(module, a.layer, 'Q', attention.q(), attention.depth());
  DefineOperand(module, a.layer, 'K', attention.k(), attention.depth());
  DefineOperand(module, a.layer, 'V', attention.v(), a.layer.sizes(3));
  Define(module, "MASK", Statements(a, Layout::Given(a), 1, false).Mask());
  Define(module, "FINISH", statements.OutputsHere());
}

void DefinePoints(v1::Module& module, const Analysis& a, const Layout& layout, int64_t width,
                  const Statements& statements) {
  DefineTypes(module, v1::DATA_TYPE_F32, v1::DATA_TYPE_F32);
  Define(module, "PLACES", a.points / a.row_length / (layout.across ? width : 1));
  Define(module, "ROW_PACKS", a.row_length / (layout.across ? 1 : width));
  Define(module, "TAPS", a.taps);
  Define(module, "COORDINATES", statements.Coordinates());
  Define(module, "READ_WEIGHTS", statements.HeldReads(true));
  Define(module, "READ_INPUTS", statements.HeldReads(false));
  Define(module, "TOTAL_ROWS", statements.RowTotals());
  Define(module, "WRITE_OUTPUTS", statements.Outputs());
}

}  // namespace

std::string InputName(int input) { return fmt::format("in{}", input); }
std::string OutputName(int output) { return fmt::format("out{}", output); }

const std::map<std::string, std::string>& SourceBlobs() { return Sources().blobs; }

v1::Program ProgramOf(const Analysis& a, const Layout& layout, const Kernel& kernel) {
  v1::Program program;
  v1::Module& module = *program.add_modules();
  *module.mutable_source() = Sources().tree;
  module.mutable_source()->set_main(std::string(kernel.file));
  v1::Launch& launch = Call(program, *program.add_steps(), kernel.name, MakeExtent(kernel.blocks),
                            kernel.threads, {});

  // None is `restrict`, which would let the compiler move its accesses before the wait for earlier
  // steps.
  std::vector<std::string> parameters;
  const auto pass = [&](const char* qualifier, const View& view, const std::string& name) {
    parameters.push_back(fmt::format("{} Bits_{}* {}", qualifier, TypeWord(view.type()), name));
    launch.add_arguments()->set_buffer(name);
  };
  for (int i = 0; i < a.layer.inputs_size(); ++i)
    pass("GLOBAL const", a.layer.inputs(i), InputName(i));
  for (int i = 0; i < a.layer.outputs_size(); ++i)
    pass("GLOBAL", a.layer.outputs(i).view(), OutputName(i));
  Define(module, "PARAMETERS", fmt::format("{}", fmt::join(parameters, ", ")));
  Define(module, "THREADS", kernel.threads);
  Define(module, "WIDTH", kernel.width);

  const Statements statements(a, layout, kernel.width, kernel.holds);
  if (a.sort == Sort::kAttention) {
    DefineAttention(module, a, statements);
  } else {
    DefinePoints(module, a, layout, kernel.width, statements);
  }
  return program;
}

bool IsAligned(const View& view, int64_t length, int64_t run) {
  const int64_t distances[] = {length, view.offset(), view.strides(0), view.strides(1),
                               view.strides(2)};
  return view.strides(3) == 1 &&
         std::ranges::all_of(distances, [&](int64_t distance) { return distance % run == 0; });
}

}  // namespace tuner::layers
