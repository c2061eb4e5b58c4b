#pragma once

#include <onnx/onnx_pb.h>

#include <string>
#include <vector>

#include "server/graph/tensor.h"
#include "server/store/blob_store.h"
#include "tests/server/harness/operator_harness.h"
#include "tuner/v1/model.pb.h"

namespace tuner::graph {

class GraphTest : public OperatorTest {
 protected:
  // As tunectl would, with all but the smallest weights in blobs of their own.
  v1::Model Upload(onnx::ModelProto proto, v1::DataType precision = v1::DATA_TYPE_UNSPECIFIED);

  // What the error says, or "" if the model is accepted.
  std::string Refusal(const v1::Model& model);
  // The untuned model's task. Without an open device it is for gfx906.
  Task Untuned(const v1::Model& model);
  // One letter for each launch of a part: 'c' for a convolution, 'g' for a GEMM and 'l' for a
  // layer.
  std::string Steps(const v1::Model& model);

  // These run the untuned model on the device, which is PoCL unless one is open.
  std::vector<Tensor> Run(const v1::Model& model, const std::vector<Tensor>& inputs);
  void ExpectMatchesHost(const v1::Model& model);

  // The store syncs each blob, and some tests put thousands.
  const TemporaryDirectory directory_{fs::exists("/dev/shm") ? "/dev/shm"
                                                             : fs::temp_directory_path()};
  BlobStore blobs_{directory_.path()};

 private:
  // Leaves its outputs in `outputs_`. Inputs that are not given are the problem's own.
  v1::Problem Execute(const v1::Model& model, Inputs inputs);
};

}  // namespace tuner::graph
