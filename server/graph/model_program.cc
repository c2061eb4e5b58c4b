#include "server/graph/model_program.h"

#include "server/graph/imported_model.h"

namespace tuner {

using graph::ImportedModel;

ModelPorts PortsOf(const v1::Model& model, BlobStore& blobs) {
  const auto imported = ImportedModel::Of(model, blobs);
  const graph::Graph& graph = imported->graph();
  ModelPorts ports;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    const graph::Node& input = *graph.inputs[i];
    ports.inputs.push_back({input.label, input.shape, input.type, graph::InputName(i)});
  }
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    const graph::Node& output = *graph.outputs[i];
    ports.outputs.push_back(
        {graph.output_names[i], output.shape, output.type, graph::OutputName(i)});
  }
  return ports;
}

v1::Problem ModelProblem(const v1::Model& model, BlobStore& blobs) {
  return ImportedModel::Of(model, blobs)->Problem(blobs);
}

v1::Program AssembleModel(const v1::Model& model, std::span<const v1::Program> programs,
                          BlobStore& blobs) {
  std::vector<const v1::Program*> chosen;
  for (const v1::Program& program : programs) chosen.push_back(&program);
  return Assemble(ImportedModel::Of(model, blobs)->plan(), chosen);
}

}  // namespace tuner
