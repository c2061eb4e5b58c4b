#pragma once

#include <future>
#include <string>
#include <vector>

#include "server/store/blob_store.h"
#include "server/tasks/task.h"
#include "tuner/v1/status.pb.h"

namespace tuner {

// A model's task, and what its choices are.
struct ModelChoices {
  Task task;
  // For each part: our untuned default, then its other finalists. An unknown time is 0.
  std::vector<std::vector<v1::Timed>> choices;
  // Each part's best, and the best of our own.
  Config winners;
  Config own_winners;
  // It differs whenever the choices do.
  std::string variant;
};

// Makes a model's task from the results of its parts, on threads of its own, since importing and
// evaluating a model take seconds. Destroying it waits for them.
class ModelMaker {
 public:
  // Starts on what needs no results. The arguments must outlive it.
  ModelMaker(const v1::Model& model, BlobStore& blobs);

  void Start(std::vector<v1::Record> parts, const v1::DeviceProfile& device);
  bool is_ready() const { return made_.valid() && !is_busy(); }
  // Once, when it is ready. Throws InputError if the task could not be made.
  ModelChoices Take();
  bool is_busy() const;

 private:
  const v1::Model& model_;
  BlobStore& blobs_;
  std::shared_future<void> evaluated_;
  std::future<ModelChoices> made_;
};

}  // namespace tuner
