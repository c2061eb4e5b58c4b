#include "server/graph/imported_model.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>
#include <utility>

#include "common/base/error.h"
#include "server/graph/evaluator.h"
#include "server/graph/import.h"
#include "server/graph/sample.h"
#include "server/operators/program_parts.h"
#include "server/store/blob_store.h"

namespace tuner::graph {
namespace {

constexpr size_t kKeptModels = 8;
// Of all the weights that a model comes to, however small its file is.
constexpr double kMostWeightBytes = 0x1p35;

bool IsHalf(v1::DataType precision) {
  if (precision != v1::DATA_TYPE_UNSPECIFIED && precision != v1::DATA_TYPE_F32 &&
      precision != v1::DATA_TYPE_F16) {
    throw InputError("a model's precision must be fp32 or fp16");
  }
  return precision == v1::DATA_TYPE_F16;
}

// Inputs, weights and outputs are each a blob.
void CheckBlobSizes(const Plan& plan) {
  double total = 0;
  for (const Plan::Buffer& buffer : plan.buffers) {
    if (buffer.role == Plan::Buffer::kActivation) continue;
    const uint64_t bytes = buffer.count * SizeOf(buffer.type);
    total += static_cast<double>(bytes);
    if (bytes > kMaxBlobBytes || total > kMostWeightBytes) {
      throw InputError(
          "the model is too large: its inputs, weights and outputs may take {} GiB "
          "each, and {} GiB together",
          kMaxBlobBytes >> 30, kMostWeightBytes / 0x1p30);
    }
  }
}

// From the least to the largest finite element, or the size of the only one.
double RangeOf(const Tensor& tensor) {
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
  for (const double element : tensor.Elements<float>()) {
    if (!std::isfinite(element)) continue;
    low = std::min(low, element);
    high = std::max(high, element);
  }
  return low > high ? 0 : low == high ? std::abs(high) : high - low;
}

// Whether all that it names is still there. Putting a blob again is what makes `blobs` hold it.
bool Renew(const v1::Problem& problem, BlobStore& blobs) {
  return std::ranges::all_of(problem.buffers(), [&](const v1::Buffer& buffer) {
    const std::string& hash = buffer.has_fill() ? buffer.fill().blob() : buffer.expected();
    return blobs.Size(hash) && blobs.Put(ReadFile(blobs.Path(hash))) == hash;
  });
}

}  // namespace

std::shared_ptr<ImportedModel> ImportedModel::Of(const v1::Model& model, BlobStore& blobs) {
  static std::mutex mutex;
  static std::deque<std::pair<std::string, std::shared_ptr<ImportedModel>>> kept;
  // A graph names its weights by their paths, so it belongs to one store.
  const std::string key = blobs.Path(model.onnx()).string() + model.SerializeAsString();
  const auto find = [&] { return std::ranges::find(kept, key, [](auto& k) { return k.first; }); };
  std::unique_lock lock(mutex);
  if (const auto found = find(); found != kept.end()) return found->second;
  lock.unlock();
  auto imported = std::make_shared<ImportedModel>(model, blobs);
  lock.lock();
  if (const auto found = find(); found != kept.end()) return found->second;
  if (kept.size() == kKeptModels) kept.pop_front();
  return kept.emplace_back(key, std::move(imported)).second;
}

ImportedModel::ImportedModel(const v1::Model& model, const BlobStore& blobs)
    : half_(IsHalf(model.precision())),
      graph_(Import(model, blobs)),
      plan_(MakePlan(graph_, half_)) {
  CheckBlobSizes(plan_);
}

v1::Problem ImportedModel::Problem(BlobStore& blobs) {
  const std::lock_guard lock(mutex_);
  if (!problem_ || !Renew(*problem_, blobs)) problem_ = MakeProblem(blobs);
  return *problem_;
}

v1::Problem ImportedModel::MakeProblem(BlobStore& blobs) const {
  v1::Problem problem;
  const auto add = [&](const std::string& name, v1::Buffer::Role role, const Tensor& tensor,
                       v1::DataType type) -> v1::Buffer& {
    v1::Buffer& buffer = *problem.add_buffers() =
        MakeBuffer(name.c_str(), role, tensor.count(), type);
    *(role == v1::Buffer::ROLE_OUTPUT ? buffer.mutable_expected()
                                      : buffer.mutable_fill()->mutable_blob()) =
        blobs.Put(tensor.Encode(type));
    return buffer;
  };
  const Sample sample = MakeSample(graph_);
  for (size_t i = 0; const Tensor& input : sample.inputs) {
    add(InputName(i++), v1::Buffer::ROLE_INPUT, input, input.type);
  }
  for (const Plan::Buffer& buffer : plan_.buffers) {
    if (buffer.role != Plan::Buffer::kWeights) continue;
    add(buffer.name, v1::Buffer::ROLE_INPUT, Fold(buffer.content), buffer.type).set_weights(true);
  }
  const bool rounds = half_ || std::ranges::any_of(Sorted(graph_.outputs, IsConstant), [](auto& n) {
                        return !n->constant && n->type == v1::DATA_TYPE_F16;
                      });
  for (size_t i = 0; const Tensor& output : sample.outputs) {
    v1::Buffer& buffer = add(OutputName(i++), v1::Buffer::ROLE_OUTPUT, output, output.type);
    v1::Tolerance& tolerance = *buffer.mutable_tolerance();
    if (IsReal(output.type)) tolerance.set_absolute((rounds ? 1e-2 : 1e-4) * RangeOf(output));
    // The host's result is no sign of a broken job, as a reference kernel's would be.
    buffer.mutable_allow()->set_constant(true);
    buffer.mutable_allow()->set_non_finite(!IsFinite(output));
  }
  return problem;
}

}  // namespace tuner::graph
