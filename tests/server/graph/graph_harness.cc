#include "tests/server/graph/graph_harness.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "common/base/error.h"
#include "common/data/names.h"
#include "common/device/profiles.h"
#include "server/graph/imported_model.h"
#include "server/graph/model_program.h"
#include "server/graph/model_tasks.h"
#include "server/tasks/work.h"

namespace tuner::graph {

v1::Model GraphTest::Upload(onnx::ModelProto proto, v1::DataType precision) {
  v1::Model model;
  for (onnx::TensorProto& tensor : *proto.mutable_graph()->mutable_initializer()) {
    if (tensor.raw_data().size() < 1024) continue;
    model.add_weights(blobs_.Put(tensor.raw_data()));
    tensor.clear_raw_data();
    tensor.set_data_location(onnx::TensorProto::EXTERNAL);
    onnx::StringStringEntryProto& entry = *tensor.add_external_data();
    entry.set_key("location");
    entry.set_value(*model.weights().rbegin());
  }
  model.set_onnx(blobs_.Put(proto.SerializeAsString()));
  model.set_precision(precision);
  return model;
}

std::string GraphTest::Refusal(const v1::Model& model) {
  try {
    ModelParts(model, blobs_);
    return "";
  } catch (const InputError& error) {
    return error.what();
  }
}

Task GraphTest::Untuned(const v1::Model& model) {
  const v1::DeviceProfile profile = device_ ? device_->info().profile() : BuiltInProfile("gfx906");
  std::vector<std::vector<v1::Program>> choices;
  for (const v1::Work& part : ModelParts(model, blobs_)) {
    const Task task = MakeTask(part, profile, blobs_);
    choices.push_back({Build(task, task.baseline)});
  }
  return MakeModelTask(model, profile, std::move(choices), blobs_);
}

std::string GraphTest::Steps(const v1::Model& model) {
  const auto imported = ImportedModel::Of(model, blobs_);
  std::string steps;
  for (const Plan::Step& step : imported->plan().steps) {
    const v1::Work& part = imported->plan().parts[step.part];
    steps += part.has_convolution() ? 'c' : part.has_gemm() ? 'g' : 'l';
  }
  return steps;
}

v1::Problem GraphTest::Execute(const v1::Model& model, Inputs inputs) {
  if (!device_) {
    const char* chosen = std::getenv("TUNER_ONNX_DEVICE");
    Open(DeviceSelector::Parse(chosen != nullptr ? chosen : "opencl").backend);
  }
  Task task = Untuned(model);
  const v1::Program program = Build(task, task.baseline);
  for (const v1::Module& module : program.modules()) {
    for (const v1::SourceTree::File& file : module.source().files()) {
      task.blobs[file.content()] = ReadFile(blobs_.Path(file.content()));
    }
  }
  for (const v1::Buffer& buffer : task.problem.buffers()) {
    if (buffer.has_fill())
      inputs.emplace(buffer.name(), ReadFile(blobs_.Path(buffer.fill().blob())));
  }
  RunTwice(task, program, inputs);
  return task.problem;
}

std::vector<Tensor> GraphTest::Run(const v1::Model& model, const std::vector<Tensor>& inputs) {
  const ModelPorts ports = PortsOf(model, blobs_);
  Inputs bytes;
  for (size_t i = 0; const ModelPort& port : ports.inputs)
    bytes[port.buffer] = inputs.at(i++).Encode(port.type);
  Execute(model, bytes);
  std::vector<Tensor> outputs;
  outputs.reserve(ports.outputs.size());
  for (const ModelPort& port : ports.outputs) {
    outputs.push_back(Tensor::Decode(port.type, port.shape, outputs_.at(port.buffer)));
  }
  return outputs;
}

void GraphTest::ExpectMatchesHost(const v1::Model& model) {
  const v1::Problem problem = Execute(model, {});
  for (const v1::Buffer& buffer : problem.buffers()) {
    if (buffer.role() != v1::Buffer::ROLE_OUTPUT) continue;
    const std::string expected = ReadFile(blobs_.Path(buffer.expected()));
    for (size_t i = 0; i < buffer.count(); ++i) {
      ASSERT_NEAR(DecodeElement(buffer.type(), outputs_.at(buffer.name()), i),
                  DecodeElement(buffer.type(), expected, i), buffer.tolerance().absolute())
          << buffer.name() << "[" << i << "]";
    }
  }
}

}  // namespace tuner::graph
