#include "common/library/cudnn_graph.h"

#include <algorithm>
#include <array>
#include <tuple>

namespace tuner {
namespace {

using namespace cudnn;  // NOLINT(google-build-using-namespace): it is all names of numbers.

constexpr std::array kHeuristics = {kInstantHeuristic, kFallbackHeuristic, kSlowHeuristic};
// More than an engine has.
constexpr int64_t kMaxKnobs = 32;
// Above those of the buffers.
constexpr int64_t kFirstVirtualId = 100;

int TypeOf(v1::DataType type) {
  if (type == v1::DATA_TYPE_F32) return kF32;
  if (type == v1::DATA_TYPE_F16) return kF16;
  if (type == v1::DATA_TYPE_BF16) return kBf16;
  throw Unsupported("cudnn has no convolution of {}", v1::DataType_Name(type));
}

int ModeOf(v1::Gemm::Activation activation) {
  if (activation == v1::Gemm::ACTIVATION_GELU) return kGelu;
  if (activation == v1::Gemm::ACTIVATION_GELU_TANH) return kGeluTanh;
  return activation == v1::Gemm::ACTIVATION_SILU ? kSwish : kRelu;
}

std::string NameOf(const CudnnDescriptor& config, const CudnnDescriptor& engine) {
  std::map<int, int64_t> knobs;
  for (const CudnnDescriptor& knob : config.GetParts(kConfigKnobs, kKnob, kMaxKnobs)) {
    knobs[knob.Get(kKnobType)] = knob.Get(kKnobValue);
  }
  std::string name = fmt::format("eng{}", engine.Get(kEngineIndex));
  for (const auto& [type, value] : knobs) name += fmt::format("_k{}={}", type, value);
  return name;
}

bool RoundsTooMuch(const CudnnDescriptor& engine, v1::DataType type) {
  return std::ranges::any_of(engine.GetNotes(kEngineNumerics), [&](int note) {
    // Tensor cores take fp32 as TF32.
    return note == kNarrowsInputs || note == kNarrowsSums ||
           (note == kUsesTensorCores && type == v1::DATA_TYPE_F32);
  });
}

}  // namespace

std::vector<std::string> CudnnGraph::BuffersOf(const v1::Convolution& convolution) {
  std::vector<std::string> names = {"input", "weights", "output"};
  if (convolution.residual()) names.emplace_back("residual");
  if (convolution.bias()) names.emplace_back("bias");
  return names;
}

CudnnGraph::CudnnGraph(const CudnnApi& api, void* handle, const v1::Convolution& convolution,
                       unsigned alignment, size_t workspace_limit)
    : api_(api),
      handle_(handle),
      convolution_(convolution),
      alignment_(alignment),
      workspace_limit_(workspace_limit),
      graph_(api, kGraph) {
  const ConvolutionTensors tensors(convolution);
  // In the order that cuDNN's precompiled fusions have.
  std::vector<std::pair<int, void*>> epilogue;
  if (convolution.residual()) epilogue.emplace_back(kAdd, AddTensor(tensors.output, "residual"));
  if (convolution.bias()) epilogue.emplace_back(kAdd, AddTensor(tensors.bias, "bias"));
  if (convolution.activation() != v1::Gemm::ACTIVATION_NONE) {
    epilogue.emplace_back(ModeOf(convolution.activation()), nullptr);
  }
  const auto next_result = [&] {
    return AddTensor(tensors.output, operations_.size() == epilogue.size() ? "output" : "");
  };
  void* x = next_result();
  AddConvolution(tensors, x);
  for (const auto& [mode, b] : epilogue) {
    void* y = next_result();
    AddPointwise(mode, x, b, y);
    x = y;
  }
  graph_.SetAll(kGraphOperations, operations_).Set(kGraphHandle, handle_).Finalize();
}

CudnnDescriptor& CudnnGraph::Keep(int kind) { return parts_.emplace_back(api_, kind); }

// With no buffer it is a virtual tensor of fp32.
void* CudnnGraph::AddTensor(const Tensor4& tensor, const std::string& buffer) {
  const std::vector<std::string> names = BuffersOf(convolution_);
  const int64_t id = buffer.empty() ? kFirstVirtualId + std::ssize(parts_)
                                    : std::ranges::find(names, buffer) - names.begin() + 1;
  return Keep(kTensor)
      .Set(kTensorType, buffer.empty() ? kF32 : TypeOf(convolution_.type()))
      .SetAll(kTensorSizes, tensor.sizes)
      .SetAll(kTensorStrides, tensor.strides)
      .Set(kTensorId, id)
      .Set(kTensorAlignment, alignment_)
      .Set(kTensorIsVirtual, buffer.empty())
      .Finalize()
      .get();
}

void CudnnGraph::AddConvolution(const ConvolutionTensors& tensors, void* y) {
  void* x = AddTensor(tensors.input, "input");
  void* w = AddTensor(tensors.weights, "weights");
  void* convolution = Keep(kConvolution)
                          .Set(kConvolutionType, kF32)
                          .Set(kConvolutionMode, kCrossCorrelation)
                          .Set(kAxes, 2)
                          .SetAll(kPadStart, tensors.pad_start)
                          .SetAll(kPadEnd, tensors.pad_end)
                          .SetAll(kDilations, tensors.dilation)
                          .SetAll(kFilterStrides, tensors.stride)
                          .Finalize()
                          .get();
  operations_.push_back(Keep(kForward)
                            .Set(kForwardX, x)
                            .Set(kForwardW, w)
                            .Set(kForwardY, y)
                            .Set(kForwardConvolution, convolution)
                            .Set(kForwardAlpha, 1)
                            .Set(kForwardBeta, 0)
                            .Finalize()
                            .get());
}

void CudnnGraph::AddPointwise(int mode, void* x, void* b, void* y) {
  CudnnDescriptor pointwise = Keep(kPointwise).Set(kPointwiseMode, mode).Set(kPointwiseType, kF32);
  if (mode == kRelu && convolution_.activation() == v1::Gemm::ACTIVATION_RELU6) {
    pointwise.Set(kReluCeiling, 6);
  }
  CudnnDescriptor& operation = Keep(kApply);
  operation.Set(kApplyPointwise, pointwise.Finalize().get()).Set(kApplyX, x).Set(kApplyY, y);
  if (b != nullptr) operation.Set(kApplyB, b);
  operations_.push_back(operation.Finalize().get());
}

const std::vector<CudnnGraph::Choice>& CudnnGraph::Choices(int heuristic) {
  const auto [entry, is_new] = choices_.try_emplace(heuristic);
  if (!is_new) return entry->second;
  CudnnDescriptor& asked = Keep(kHeuristic);
  asked.Set(kHeuristicGraph, graph_.get()).Set(kHeuristicMode, heuristic);
  // Not every heuristic knows every graph.
  if (api_.finalize(asked.get()) != 0) return entry->second;
  for (const CudnnDescriptor& config :
       asked.GetParts(kHeuristicResults, kConfig, asked.Read(kHeuristicResults, {}))) {
    const CudnnDescriptor engine = config.GetParts(kConfigEngine, kEngine, 1).at(0);
    if (RoundsTooMuch(engine, convolution_.type())) continue;
    const bool compiles =
        std::ranges::count(engine.GetNotes(kEngineBehaviour), kCompilesAtRunTime) > 0;
    entry->second.push_back({NameOf(config, engine), config, compiles});
  }
  return entry->second;
}

const CudnnGraph::Plan* CudnnGraph::Build(const Choice& choice) {
  const auto [entry, is_new] = plans_.try_emplace(choice.name);
  std::optional<Plan>& plan = entry->second;
  if (is_new) {
    CudnnDescriptor descriptor(api_, kPlan);
    descriptor.Set(kPlanConfig, choice.config.get()).Set(kPlanHandle, handle_);
    if (api_.finalize(descriptor.get()) != 0) return nullptr;
    const auto bytes = static_cast<size_t>(descriptor.Get(kPlanWorkspace));
    if (bytes <= workspace_limit_) plan = Plan{choice.name, descriptor, bytes};
  }
  return plan ? &*plan : nullptr;
}

const CudnnGraph::Plan* CudnnGraph::Find(const std::string& name) {
  for (const int heuristic : kHeuristics) {
    for (const Choice& choice : Choices(heuristic)) {
      if (!name.empty() && name != choice.name) continue;
      if (const Plan* plan = Build(choice)) return plan;
    }
  }
  return nullptr;
}

std::vector<std::string> CudnnGraph::Solutions() {
  std::vector<std::string> names;
  for (const int heuristic : {kInstantHeuristic, kSlowHeuristic, kFallbackHeuristic}) {
    for (const Choice& choice : Choices(heuristic)) {
      if (std::ranges::count(names, choice.name) > 0) continue;
      // To compile each one now would take most of a second.
      const bool is_untried = choice.compiles && !plans_.contains(choice.name);
      if (is_untried || Build(choice) != nullptr) names.push_back(choice.name);
    }
  }
  return names;
}

}  // namespace tuner
