#include <algorithm>
#include <optional>
#include <set>
#include <span>
#include <utility>

#include "common/data/elements.h"
#include "common/library/abilities.h"
#include "common/library/convolution_tensors.h"
#include "common/library/miopen_fusion.h"
#include "common/library/steps.h"

namespace tuner {
namespace {

using miopen::kOne;
using miopen::kZero;

constexpr const char* kFused = "fused";
// More than MIOpen has.
constexpr size_t kMaxSolutions = 256;
// Adding a bias takes a block for each pixel, rounded up to 64, and a grid's height ends at 65,535.
constexpr int64_t kMaxBiasedPixels = 65'472;

struct MiopenSession {
  explicit MiopenSession(LibrarySite& site)
      : stream(site.device().stream()), handle(api.Make(api.create, api.destroy, stream)) {}

  void* HandleOn(void* wanted) {
    // Changing the stream is not cheap.
    if (std::exchange(stream, wanted) != wanted) api.Queue(api.set_stream, handle.get(), wanted);
    return handle.get();
  }

  const MiopenApi api;
  void* stream;
  const LibraryHandle handle;
  // The convolutions for which Find has run.
  std::set<std::string> searched;
};

int Narrow(int64_t size) {
  if (!std::in_range<int>(size)) throw Unsupported("miopen's sizes and strides end at 2^31");
  return static_cast<int>(size);
}

int TypeOf(v1::DataType type) {
  if (type == v1::DATA_TYPE_F32) return miopen::kF32;
  if (type == v1::DATA_TYPE_F16) return miopen::kF16;
  if (type == v1::DATA_TYPE_BF16) return miopen::kBf16;
  throw Unsupported("miopen has no convolution of {}", v1::DataType_Name(type));
}

// MIOpen's elementwise kernels take a dense tensor for NCHW, so each pixel passes for an image.
Tensor4 AsNchw(const ConvolutionTensors& t) {
  const auto [n, c, h, w] = t.output.sizes;
  return t.channels_last ? Tensor4(n * h * w, c, 1, 1) : t.output;
}

// The convolution, and then a kernel each for the residual, the bias and the activation, as
// frameworks have it. The solution "fused" is one kernel for all.
class MiopenStep final : public LibraryStep {
 public:
  MiopenStep(LibrarySite& site, const v1::LibraryCall& call, const CallBuffers& buffers)
      : site_(site),
        session_(site.Get<MiopenSession>()),
        api_(session_.api),
        key_(call.convolution().SerializeAsString()),
        type_(TypeOf(call.convolution().type())),
        input_(buffers("input")),
        weights_(buffers("weights")),
        output_(buffers("output")) {
    const ConvolutionTensors tensors(call.convolution());
    DescribeConvolution(tensors);
    DescribeEpilogue(call.convolution(), tensors, buffers);
    if (call.solution() == kFused || (call.solution().empty() && must_fuse())) {
      fusion_.emplace(api_, handle(), FusionParts());
      return;
    }
    Choose(call.solution());
    api_.Prepare(api_.compile, handle(), w_.get(), x_.get(), convolution_.get(), y_.get(),
                 solution_.id);
    workspace_ = site.Workspace(solution_.workspace_bytes);
  }

  void Run() override {
    if (fusion_) return fusion_->Run(handle(), input_, output_);
    const size_t bytes = solution_.workspace_bytes;
    api_.Queue(api_.convolve, handle(), w_.get(), weights_, x_.get(), input_, convolution_.get(),
               y_.get(), output_, bytes == 0 ? nullptr : workspace_->address(), bytes,
               solution_.id);
    for (const auto& [y, outputs, addend, values] : additions_) {
      api_.Queue(api_.combine, handle(), miopen::kAdd, &kOne, y.get(), outputs, &kOne, addend.get(),
                 values, &kZero, y.get(), outputs);
    }
    if (activation_) {
      api_.Queue(api_.activate, handle(), activation_.get(), &kOne, plain_y_.get(), output_, &kZero,
                 plain_y_.get(), output_);
    }
  }

  std::string solution() override { return fusion_ ? kFused : std::to_string(solution_.id); }

  std::vector<std::string> Solutions() override {
    std::vector<std::string> names;
    if (must_fuse()) return {kFused};
    for (const miopen::Solution& each : List()) names.push_back(std::to_string(each.id));
    if (fusion_ || CanFuse()) names.emplace_back(kFused);
    return names;
  }

 private:
  // Of a tensor to all of the output, or to a part.
  struct Addition {
    LibraryHandle y;
    void* outputs;
    LibraryHandle addend;
    const void* values;
  };

  void* handle() const { return session_.HandleOn(site_.device().stream()); }
  // MIOpen's elementwise kernels have no bf16.
  bool must_fuse() const { return type_ == miopen::kBf16 && b_; }

  MiopenFusion::Parts FusionParts() const {
    if (!b_) api_.RefuseSolution(kFused);
    return {
        x_.get(), w_.get(), b_.get(), y_.get(), convolution_.get(), weights_, additions_[0].values};
  }

  bool CanFuse() const {
    try {
      const MiopenFusion fusion(api_, handle(), FusionParts());
      return true;
    } catch (const Unsupported&) {
      return false;
    }
  }

  // Of its last `rank` axes.
  LibraryHandle Describe(const Tensor4& tensor, int rank = 4) const {
    std::array<int, 4> sizes{};
    std::array<int, 4> strides{};
    std::ranges::transform(std::span(tensor.sizes).last(rank), sizes.begin(), Narrow);
    std::ranges::transform(std::span(tensor.strides).last(rank), strides.begin(), Narrow);
    LibraryHandle descriptor = api_.Make(api_.tensor_create, api_.tensor_destroy);
    api_.Prepare(api_.tensor_set, descriptor.get(), type_, rank, sizes.data(), strides.data());
    return descriptor;
  }

  void DescribeConvolution(const ConvolutionTensors& t) {
    x_ = Describe(t.input);
    w_ = Describe(t.weights);
    y_ = Describe(t.output);
    convolution_ = api_.Make(api_.convolution_create, api_.convolution_destroy);
    api_.Prepare(api_.convolution_set, convolution_.get(), miopen::kConvolution,
                 Narrow(t.pad_start[0]), Narrow(t.pad_start[1]), Narrow(t.stride[0]),
                 Narrow(t.stride[1]), Narrow(t.dilation[0]), Narrow(t.dilation[1]));
    api_.Prepare(api_.convolution_groups, convolution_.get(), Narrow(t.groups));
    // Some builds of that version lack the attribute, and TF32 with it.
    if (type_ == miopen::kF32 && api_.VersionNumbers() >= miopen::kVersionWithMathType) {
      api_.convolution_attribute(convolution_.get(), miopen::kMathType, miopen::kPedanticMath);
    }
  }

  void DescribeBias(const ConvolutionTensors& t, size_t element_bytes, const void* bias) {
    const auto [n, c, h, w] = t.output.sizes;
    if (!t.channels_last) {
      additions_.push_back({plain_y_, output_, Describe(t.bias), bias});
      return;
    }
    // With four axes MIOpen would spend a block on each element. With three it adds whole rows.
    for (int64_t pixel = 0; pixel < n * h * w; pixel += kMaxBiasedPixels) {
      const int64_t pixels = std::min(kMaxBiasedPixels, n * h * w - pixel);
      additions_.push_back({Describe({1, 1, pixels, c}, 3),
                            static_cast<char*>(output_) + pixel * c * element_bytes,
                            Describe({1, 1, 1, c}, 3), bias});
    }
  }

  void DescribeEpilogue(const v1::Convolution& c, const ConvolutionTensors& t,
                        const CallBuffers& buffers) {
    plain_y_ = Describe(AsNchw(t));
    if (IsBiasAndRelu(c)) b_ = Describe({1, c.out_channels(), 1, 1});
    if (c.residual()) additions_.push_back({plain_y_, output_, plain_y_, buffers("residual")});
    if (c.bias()) DescribeBias(t, SizeOf(c.type()), buffers("bias"));
    if (c.activation() == v1::Gemm::ACTIVATION_NONE) return;
    const bool stops = c.activation() == v1::Gemm::ACTIVATION_RELU6;
    activation_ = api_.Make(api_.activation_create, api_.activation_destroy);
    api_.Prepare(api_.activation_set, activation_.get(),
                 stops ? miopen::kClippedRelu : miopen::kRelu, stops ? 6.0 : 0.0, 0.0, 0.0);
  }

  // As PyTorch does with benchmarking off. It overwrites the output, and leaves what it has learned
  // in MIOpen's database.
  void Find() {
    if (session_.searched.contains(key_)) return;
    size_t bytes = 0;
    api_.Prepare(api_.find_workspace, handle(), w_.get(), x_.get(), convolution_.get(), y_.get(),
                 &bytes);
    bytes = std::min(bytes, site_.workspace_limit());
    const std::shared_ptr<Memory> workspace = site_.Workspace(bytes);
    miopen::Found best{};
    int count = 0;
    api_.Prepare(api_.find, handle(), x_.get(), input_, w_.get(), weights_, convolution_.get(),
                 y_.get(), output_, 1, &count, &best, bytes == 0 ? nullptr : workspace->address(),
                 bytes, false);
    site_.device().Synchronize();
    session_.searched.insert(key_);
  }

  // The fastest first, as far as MIOpen knows.
  std::vector<miopen::Solution> List() const {
    std::vector<miopen::Solution> solutions(kMaxSolutions);
    size_t count = 0;
    api_.Prepare(api_.solutions, handle(), w_.get(), x_.get(), convolution_.get(), y_.get(),
                 solutions.size(), &count, solutions.data());
    solutions.resize(count);
    std::erase_if(solutions, [&](const miopen::Solution& solution) {
      return solution.workspace_bytes > site_.workspace_limit();
    });
    return solutions;
  }

  // MIOpen would run a solver on a problem that it does not fit, so it must be on the list.
  void Choose(const std::string& name) {
    if (must_fuse()) api_.RefuseSolution(name);
    Find();
    for (const miopen::Solution& each : List()) {
      if (name.empty() || name == std::to_string(each.id)) {
        solution_ = each;
        return;
      }
    }
    api_.RefuseSolution(name);
  }

  LibrarySite& site_;
  MiopenSession& session_;
  const MiopenApi& api_;
  const std::string key_;
  const int type_;
  void* const input_;
  void* const weights_;
  void* const output_;
  LibraryHandle x_;
  LibraryHandle w_;
  LibraryHandle y_;
  LibraryHandle convolution_;
  LibraryHandle plain_y_;
  std::vector<Addition> additions_;
  LibraryHandle activation_;
  // The bias, if the epilogue is one that MIOpen may fuse.
  LibraryHandle b_;
  std::optional<MiopenFusion> fusion_;
  miopen::Solution solution_{};
  std::shared_ptr<Memory> workspace_;
};

}  // namespace

std::unique_ptr<LibraryStep> BindMiopen(LibrarySite& site, const v1::LibraryCall& call,
                                        const CallBuffers& buffers) {
  return std::make_unique<MiopenStep>(site, call, buffers);
}

}  // namespace tuner
