// What compiling a model needs beside its parts. All of these are thread-safe, share one import of
// the model, and throw InputError as ModelParts does.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "tuner/v1/model.pb.h"
#include "tuner/v1/program.pb.h"

namespace tuner {

class BlobStore;

// An input or an output of a model. It is dense and row-major, as ONNX has it.
struct ModelPort {
  // As in the ONNX file.
  std::string name;
  std::vector<int64_t> shape;
  v1::DataType type = v1::DATA_TYPE_UNSPECIFIED;
  // The name of its buffer in the Problem.
  std::string buffer;
};

// In the file's order. Weights that are also listed as inputs are left out.
struct ModelPorts {
  std::vector<ModelPort> inputs;
  std::vector<ModelPort> outputs;
};

ModelPorts PortsOf(const v1::Model& model, BlobStore& blobs);

// The model's inputs, its weights (Buffer.weights) and its outputs. Inputs and weights are filled
// from blobs, and each output has `expected` and a tolerance for those inputs. It has no reference
// program, and is the same for every device. The first call evaluates the model on the host.
v1::Problem ModelProblem(const v1::Model& model, BlobStore& blobs);

// The whole model on ModelProblem's buffers. `programs[i]` solves ModelParts()[i].
v1::Program AssembleModel(const v1::Model& model, std::span<const v1::Program> programs,
                          BlobStore& blobs);

}  // namespace tuner
