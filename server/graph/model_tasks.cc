#include "server/graph/model_tasks.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "common/base/error.h"
#include "server/graph/imported_model.h"

namespace tuner {
namespace {

double FlopsOf(const graph::Graph& graph) {
  double flops = 0;
  for (const graph::Ref& node : Sorted(graph.outputs, graph::IsConstant)) {
    if (node->constant) continue;
    const double twice = 2 * static_cast<double>(node->count());
    if (node->kind == graph::Kind::kProduct) flops += twice * node->inputs[1]->shape.back();
    if (node->kind == graph::Kind::kConvolution) {
      flops += twice * node->inputs[1]->count() / node->shape[1];
    }
  }
  return flops;
}

}  // namespace

std::vector<v1::Work> ModelParts(const v1::Model& model, BlobStore& blobs) {
  return graph::ImportedModel::Of(model, blobs)->plan().parts;
}

Task MakeModelTask(const v1::Model& model, const v1::DeviceProfile&,
                   std::vector<std::vector<v1::Program>> choices, BlobStore& blobs) {
  const auto imported = graph::ImportedModel::Of(model, blobs);
  const graph::Plan& plan = imported->plan();
  if (choices.size() != plan.parts.size() ||
      std::ranges::any_of(choices, [](const auto& programs) { return programs.empty(); })) {
    throw Error("the model needs a program for each of its {} parts", plan.parts.size());
  }
  std::vector<Parameter> parameters;
  for (const std::vector<v1::Program>& programs : choices) {
    Parameter parameter = {fmt::format("part{}", parameters.size())};
    for (int64_t i = 0; i < std::ssize(programs); ++i) parameter.values.emplace_back(i);
    parameters.push_back(std::move(parameter));
  }

  Task task = {.name = "model",
               .flops = FlopsOf(imported->graph()),
               .problem = imported->Problem(blobs),
               .baseline = Config(choices.size())};
  task.shape = {task.flops + 1, static_cast<double>(plan.steps.size())};
  task.family.name = "model";
  task.family.space = std::make_shared<Space>(std::move(parameters), std::vector<Constraint>());
  task.family.build = [imported, all = std::make_shared<const decltype(choices)>(
                                     std::move(choices))](const std::vector<Value>& values) {
    std::vector<const v1::Program*> chosen;
    for (size_t part = 0; part < values.size(); ++part) {
      chosen.push_back(&all->at(part).at(std::get<int64_t>(values[part])));
    }
    return Assemble(imported->plan(), chosen);
  };
  return task;
}

}  // namespace tuner
