#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "server/graph/plan.h"
#include "tuner/v1/model.pb.h"

namespace tuner {
class BlobStore;
}

namespace tuner::graph {

// A model's graph, its plan and its problem. It holds no large weights. Thread-safe.
class ImportedModel {
 public:
  // The last few models are kept. Throws InputError.
  static std::shared_ptr<ImportedModel> Of(const v1::Model& model, BlobStore& blobs);
  ImportedModel(const v1::Model& model, const BlobStore& blobs);

  const Graph& graph() const { return graph_; }
  const Plan& plan() const { return plan_; }
  // Puts all that it names in `blobs`.
  v1::Problem Problem(BlobStore& blobs);

 private:
  v1::Problem MakeProblem(BlobStore& blobs) const;

  const bool half_;
  const Graph graph_;
  const Plan plan_;
  // Guards `problem_`, and the values that evaluating leaves in nodes.
  std::mutex mutex_;
  std::optional<v1::Problem> problem_;
};

}  // namespace tuner::graph
