#include "server/operators/depthwise.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "common/base/arithmetic.h"
#include "common/base/error.h"
#include "common/data/elements.h"
#include "server/operators/convolution_parts.h"
#include "server/operators/program_parts.h"

namespace tuner {
namespace {

// The threads that have work.
int64_t Items(const ConvolutionSizes& s, int64_t span) {
  return s.batch * s.y.out() * CeilDiv(s.x.out(), span) * CeilDiv(s.out_channels, 4);
}

// The loads of input that a thread has in flight, each of which holds registers.
int64_t Loads(const ConvolutionSizes& s, int64_t span) {
  const int64_t step = s.x.dilation == 1 ? std::min(s.x.stride, s.x.filter) : s.x.filter;
  return (s.taps() <= 16 ? s.y.filter : 1) * ((span - 1) * step + s.x.filter);
}

// Longer spans load less, and pay once there are threads enough to fill the device. In NCHW they
// would part the loads of neighbouring threads.
bool SuitsDefault(const ConvolutionSizes& s, const Machine& machine, int64_t threads,
                  int64_t span) {
  const double per_unit = static_cast<double>(Items(s, span)) / machine.units;
  const bool is_light = Loads(s, span) * static_cast<int64_t>(SizeOf(s.type)) <= 72;
  return (span == 1 || (!s.nchw && is_light && s.x.out() % span == 0 && per_unit >= 100)) &&
         (threads == 64 || (threads == 128 && per_unit >= 256));
}

v1::Program Build(const ConvolutionSizes& s, int64_t threads, int64_t span) {
  v1::Program program;
  AddPacking(program, s,
             {.groups = 1,
              .padded_channels = 1,
              .tiles = 1,
              .rounds = s.taps(),
              .tile_n = CeilDiv(s.out_channels, 4) * 4,
              .tile_k = 1});
  v1::Module& module = *program.add_modules() =
      ConvolutionModule("depthwise.h", s, s.in_channels, s.nchw);
  DefineTypes(module, s.type, s.type);
  DefineIndex(module, std::max(s.input_count(), s.output_count()));
  Define(module, "THREADS", threads);
  Define(module, "SPAN", span);
  std::vector<const char*> buffers = OutputBuffers(s);
  buffers.insert(buffers.end(), {"input", "packed"});
  Call(program, *program.add_steps(), "Depthwise", MakeExtent(CeilDiv(Items(s, span), threads)),
       threads, buffers)
      .set_overlaps(true);
  return program;
}

}  // namespace

bool IsDepthwise(const ConvolutionSizes& s) {
  return s.groups > 1 && s.group_channels() == 1 && s.x.filter <= 32 && Items(s, 1) <= INT32_MAX;
}

void UseDepthwise(Task& task, const ConvolutionSizes& s, const Machine& machine) {
  std::vector<Parameter> parameters = {{"THREADS", {64, 128, 256}}, {"SPAN", {1, 2, 3, 4, 7, 8}}};
  std::vector<Config> rows;
  for (uint32_t i = 0; i < parameters[0].values.size(); ++i) {
    for (uint32_t j = 0; j < parameters[1].values.size(); ++j) {
      const int64_t threads = std::get<int64_t>(parameters[0].values[i]);
      const int64_t span = std::get<int64_t>(parameters[1].values[j]);
      const auto blocks = static_cast<double>(CeilDiv(Items(s, span), threads));
      if (static_cast<double>(threads) > machine.max_threads || blocks > machine.max_tiles ||
          (span > 1 && (span > s.x.out() || Loads(s, span) > 30))) {
        continue;
      }
      rows.push_back({i, j});
      if (rows.size() == 1 || SuitsDefault(s, machine, threads, span)) task.baseline = rows.back();
    }
  }
  if (rows.empty()) throw InputError("no form of the kernel fits within the device's limits");
  task.family.space =
      std::make_shared<Space>(Space::Listed(std::move(parameters), std::move(rows)));
  task.family.build = [s](const std::vector<Value>& values) {
    return Build(s, std::get<int64_t>(values[0]), std::get<int64_t>(values[1]));
  };
}

}  // namespace tuner
