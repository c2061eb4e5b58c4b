#include "server/layers/layer.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <cmath>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "common/base/arithmetic.h"
#include "common/base/error.h"
#include "common/data/elements.h"
#include "common/data/names.h"
#include "server/layers/analysis.h"
#include "server/layers/forms.h"
#include "server/layers/layout.h"
#include "server/layers/modules.h"
#include "server/layers/ranges.h"
#include "server/operators/program_parts.h"

namespace tuner {
namespace layers {
namespace {

// The space keeps those that the estimate ranks first.
constexpr size_t kMaxForms = 40;

Analysis Analyse(const v1::Layer& layer) {
  if (layer.inputs_size() > 64 || layer.outputs_size() > 8 || layer.nodes_size() > 512) {
    throw InputError("a layer may have 64 inputs, 8 outputs and 512 nodes, not {}, {} and {}",
                     layer.inputs_size(), layer.outputs_size(), layer.nodes_size());
  }
  return Analysis(layer);
}

// "add+normalize+mul 128x768 f16".
std::string NameOf(const Analysis& a) {
  constexpr size_t kMaxWords = 3;
  std::vector<std::string> words;
  for (const v1::Layer::Node& node : a.layer.nodes()) {
    const Group group = OperationOf(node.op()).group;
    const bool gathers = node.op() == v1::Layer::OP_LOAD && !node.operands().empty();
    if (group == Group::kSource && !gathers) continue;
    const std::string word =
        gathers ? "gather" : boost::to_lower_copy(v1::Layer::Op_Name(node.op()).substr(3));
    if (std::ranges::count(words, word) > 0) continue;
    if (words.size() < kMaxWords || group >= Group::kRow) words.push_back(word);
  }
  if (words.empty()) words.emplace_back("copy");
  return fmt::format(
      "{} {} {}", fmt::join(words, "+"),
      a.layer.sizes().empty() ? "1" : fmt::format("{}", fmt::join(a.layer.sizes(), "x")),
      Name(a.layer.outputs(0).view().type()));
}

v1::Tolerance ToleranceOf(const Analysis& a, const Range& range, v1::DataType type) {
  v1::Tolerance tolerance;
  if (!IsReal(type)) return tolerance;
  const bool is_half = type == v1::DATA_TYPE_F16;
  const auto length = static_cast<double>(a.row_length);
  // Ranges know nothing of how values move together, so the bound can be far too large to catch
  // anything. The floor is one step between fp16's subnormal numbers.
  tolerance.set_absolute(std::fmin(2 * range.error, 0.02 + 1e-7 * length) +
                         (is_half ? 0x1p-24 : 0));
  tolerance.set_relative((is_half ? 0x1p-10 : 1e-5) + 1e-6 * std::sqrt(length));
  return tolerance;
}

v1::Program ReferenceOf(const Analysis& a) {
  constexpr int64_t kThreads = 64, kMaxBlocks = 65535;
  const int64_t places = a.points / (a.sort == Sort::kAttention ? a.layer.sizes(3) : a.row_length);
  return ProgramOf(a, Layout::Given(a),
                   {"layer_reference.h", "Reference",
                    std::min(CeilDiv(places, kThreads), kMaxBlocks), kThreads});
}

v1::Problem ProblemOf(const Analysis& a, const Analysis& primitives) {
  const Ranges ranges = ChooseRanges(a);
  v1::Problem problem;
  for (int i = 0; i < a.layer.inputs_size(); ++i) {
    const View& view = a.layer.inputs(i);
    v1::Buffer& buffer = *problem.add_buffers() =
        MakeBuffer(InputName(i).c_str(), v1::Buffer::ROLE_INPUT, a.input_counts[i], view.type());
    buffer.mutable_fill()->mutable_random()->set_low(ranges.inputs[i].low);
    buffer.mutable_fill()->mutable_random()->set_high(ranges.inputs[i].high);
    buffer.set_weights(view.weights());
  }
  for (int i = 0; i < a.layer.outputs_size(); ++i) {
    const View& view = a.layer.outputs(i).view();
    v1::Buffer& buffer = *problem.add_buffers() =
        MakeBuffer(OutputName(i).c_str(), v1::Buffer::ROLE_OUTPUT, a.output_counts[i], view.type());
    *buffer.mutable_tolerance() = ToleranceOf(a, ranges.outputs[i], view.type());
    buffer.mutable_allow()->set_unwritten(ElementsOf(a, view) < a.output_counts[i]);
    buffer.mutable_allow()->set_non_finite(!ranges.finite);
    // As a comparison or a clip may be, on these inputs.
    buffer.mutable_allow()->set_constant(true);
  }
  *problem.mutable_reference() = ReferenceOf(primitives);
  return problem;
}

// Sets the task's space, features, programs and baseline.
void Adopt(Task& task, Forms forms) {
  if (forms.list.empty()) throw InputError("no form of the kernel fits within the device's limits");
  std::ranges::stable_sort(forms.list, {}, &Forms::Form::cycles);
  forms.list.resize(std::min(forms.list.size(), kMaxForms));

  std::vector<Parameter> parameters;
  std::vector<Config> rows(forms.list.size());
  for (size_t p = 0; p < forms.parameters.size(); ++p) {
    std::set<int64_t> values;
    for (const Forms::Form& form : forms.list) values.insert(form.values[p]);
    for (size_t row = 0; row < rows.size(); ++row) {
      rows[row].push_back(std::distance(values.begin(), values.find(forms.list[row].values[p])));
    }
    parameters.push_back({forms.parameters[p], {values.begin(), values.end()}});
  }
  task.baseline = rows.front();
  task.family.space =
      std::make_shared<Space>(Space::Listed(std::move(parameters), std::move(rows)));
  for (const std::string& feature : forms.features) {
    task.family.features.emplace_back(feature, Scope{.variables = forms.parameters});
  }
  task.family.build = [build = std::move(forms.build)](const std::vector<Value>& values) {
    std::vector<int64_t> numbers(values.size());
    std::ranges::transform(values, numbers.begin(),
                           [](const Value& v) { return std::get<int64_t>(v); });
    v1::Program program = build(numbers);
    program.mutable_steps(0)->mutable_launch()->set_overlaps(true);
    return program;
  };
}

}  // namespace
}  // namespace layers

void ValidateLayer(const v1::Layer& layer) { layers::Analyse(layer); }

Task MakeLayerTask(const v1::Layer& layer, const v1::DeviceProfile& device) {
  constexpr const char* kFamilies[] = {"layer_map", "layer_rows", "layer_pool", "layer_attention"};
  const layers::Analysis a = layers::Analyse(layer);
  const layers::Analysis primitives = layers::InPrimitives(a);
  const bool attends = a.sort == layers::Sort::kAttention;
  const auto points = static_cast<double>(a.points);
  const auto reach =
      static_cast<double>(attends ? layer.attention().keys() : a.row_length * a.taps);

  Task task;
  task.name = layers::NameOf(a);
  if (attends) {
    task.flops =
        2 * points * reach * (1 + static_cast<double>(layer.attention().depth()) / layer.sizes(3));
  }
  task.problem = layers::ProblemOf(a, primitives);
  task.family.name = kFamilies[static_cast<size_t>(a.sort)];
  layers::Adopt(task, attends ? layers::AttentionForms(primitives, device)
                              : layers::PointForms(primitives, device));
  task.shape = {points, reach, static_cast<double>(layer.nodes_size()),
                static_cast<double>(SizeOf(layer.outputs(0).view().type()))};
  task.blobs = layers::SourceBlobs();
  return task;
}

}  // namespace tuner
