// NOLINTBEGIN(readability-identifier-naming): the names are MIOpen's.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <string>

#include "tests/library_doubles/arithmetic.h"
#include "tests/library_doubles/solutions.h"

using library_doubles::Solution;
using library_doubles::Type;

namespace {

enum Status { kSuccess = 0, kBadParameter = 3, kFailed = 5, kNotImplemented = 6, kUnsupported = 8 };
constexpr uint64_t kFirstId = 80;
constexpr uint32_t kBitsOfTf32 = 0xffffe000;

// N, C, H and W.
using Index = std::array<int64_t, 4>;

struct Tensor {
  int64_t Place(const Index& at) const {
    int64_t place = 0;
    // A size of 1 is broadcast.
    for (size_t i = 0; i < 4; ++i) place += sizes[i] == 1 ? 0 : at[i] * strides[i];
    return place;
  }
  float Load(const void* data, const Index& at) const {
    return library_doubles::Load(data, Place(at), type);
  }
  void Fill(void* data, const auto& value_at) const {
    for (int64_t i = 0; i < pixels() * sizes[1]; ++i) {
      const Index at = {i / sizes[3] / sizes[2] / sizes[1], i / sizes[3] / sizes[2] % sizes[1],
                        i / sizes[3] % sizes[2], i % sizes[3]};
      library_doubles::Store(data, Place(at), type, value_at(at));
    }
  }
  int64_t pixels() const { return sizes[0] * sizes[2] * sizes[3]; }

  Type type;
  int rank;
  Index sizes;
  Index strides;
};

struct Convolution {
  std::array<int, 2> pad, stride, dilation;
  int groups = 1;
  bool allows_tf32 = false;
};

struct Activation {
  float ceiling;
};

// It is also each of its own operations.
struct Plan {
  Convolution convolution;
  Tensor w;
  Tensor b;
  // A letter for each operation.
  std::string order;
};

struct PlanArguments {
  const void* weights;
  const void* bias;
};

struct Found {
  int algorithm;
  float time;
  size_t memory;
};

struct Offered {
  float time;
  size_t workspace_size;
  uint64_t solution_id;
  int algorithm;
};

bool Agree(const Tensor& w, const Tensor& x, const Convolution& c, const Tensor& y) {
  for (size_t i = 0; i < 2; ++i) {
    const int64_t span =
        x.sizes[2 + i] + int64_t{2} * c.pad[i] - (w.sizes[2 + i] - 1) * c.dilation[i];
    if (y.sizes[2 + i] != (span - 1) / c.stride[i] + 1) return false;
  }
  return x.sizes[0] == y.sizes[0] && w.sizes[0] == y.sizes[1] &&
         w.sizes[1] * c.groups == x.sizes[1];
}

float Convolve(const Tensor& w, const void* weights, const Tensor& x, const void* input,
               const Convolution& c, const Index& at, int lost) {
  const int64_t first = at[1] / (w.sizes[0] / c.groups) * w.sizes[1];
  float sum = 0;
  for (int64_t tap = 0; tap < w.sizes[2] * w.sizes[3]; ++tap) {
    const int64_t r = tap / w.sizes[3];
    const int64_t s = tap % w.sizes[3];
    const int64_t row = at[2] * c.stride[0] + r * c.dilation[0] - c.pad[0];
    const int64_t column = at[3] * c.stride[1] + s * c.dilation[1] - c.pad[1];
    if (row < 0 || row >= x.sizes[2] || column < 0 || column >= x.sizes[3]) continue;
    for (int64_t channel = lost; channel < w.sizes[1]; ++channel) {
      const auto bits =
          std::bit_cast<uint32_t>(x.Load(input, {at[0], first + channel, row, column}));
      sum += std::bit_cast<float>(c.allows_tf32 ? bits & kBitsOfTf32 : bits) *
             w.Load(weights, {at[1], channel, r, s});
    }
  }
  return sum;
}

Status QueueElementwise(const std::function<void()>& work, bool is_slow = false) {
  return Solution{is_slow ? 4 : 0}.Queue(1, nullptr, [work](int) { work(); }) ? kSuccess : kFailed;
}

Status Append(Plan* plan, char letter, Plan** operation) {
  plan->order += letter;
  *operation = plan;
  return kSuccess;
}

template <typename T>
Status Create(T** object) {
  *object = new T{};
  return kSuccess;
}

template <typename T>
Status Destroy(T* object) {
  delete object;
  return kSuccess;
}

}  // namespace

extern "C" {

Status miopenGetVersion(size_t* major, size_t* minor, size_t* patch) {
  *major = 3;
  *minor = library_doubles::IsRocm7() ? 5 : 4;
  *patch = library_doubles::IsRocm7() ? 1 : 0;
  return kSuccess;
}

Status miopenCreateWithStream(char** handle, void*) { return Create(handle); }
Status miopenDestroy(char* handle) { return Destroy(handle); }
Status miopenSetStream(char*, void*) { return kSuccess; }
Status miopenCreateTensorDescriptor(Tensor** tensor) { return Create(tensor); }
Status miopenDestroyTensorDescriptor(Tensor* tensor) { return Destroy(tensor); }
Status miopenCreateConvolutionDescriptor(Convolution** c) { return Create(c); }
Status miopenDestroyConvolutionDescriptor(Convolution* c) { return Destroy(c); }
Status miopenCreateActivationDescriptor(Activation** a) { return Create(a); }
Status miopenDestroyActivationDescriptor(Activation* a) { return Destroy(a); }

Status miopenSetTensorDescriptor(Tensor* tensor, int type, int rank, const int* sizes,
                                 const int* strides) {
  if (rank < 3 || rank > 4 || (type != 0 && type != 1 && type != 5)) return kBadParameter;
  tensor->type = type == 0 ? Type::kF16 : type == 1 ? Type::kF32 : Type::kBf16;
  tensor->rank = rank;
  tensor->sizes[0] = 1;
  std::copy_n(sizes, rank, tensor->sizes.end() - rank);
  std::copy_n(strides, rank, tensor->strides.end() - rank);
  return kSuccess;
}

Status miopenInitConvolutionDescriptor(Convolution* c, int mode, int pad_h, int pad_w, int stride_h,
                                       int stride_w, int dilation_h, int dilation_w) {
  *c = {{pad_h, pad_w}, {stride_h, stride_w}, {dilation_h, dilation_w}};
  c->allows_tf32 = library_doubles::IsRocm7() && std::getenv("MIOPEN_TF32_OVERRIDE") != nullptr;
  return mode == 0 ? kSuccess : kNotImplemented;
}

Status miopenSetConvolutionGroupCount(Convolution* c, int groups) {
  c->groups = groups;
  return kSuccess;
}

Status miopenSetConvolutionAttribute(Convolution* c, int attribute, int value) {
  if (attribute != 3 || !library_doubles::IsRocm7()) return kBadParameter;
  c->allows_tf32 = value == 0;
  return kSuccess;
}

Status miopenSetActivationDescriptor(Activation* activation, int mode, double alpha, double,
                                     double) {
  activation->ceiling = mode == 7 ? static_cast<float>(alpha) : INFINITY;
  return mode == 3 || mode == 7 ? kSuccess : kNotImplemented;
}

Status miopenConvolutionForwardGetWorkSpaceSize(char*, Tensor* w, Tensor* x, Convolution* c,
                                                Tensor* y, size_t* bytes) {
  *bytes = size_t{1} << 20;
  return Agree(*w, *x, *c, *y) ? kSuccess : kBadParameter;
}

Status miopenFindConvolutionForwardAlgorithm(char*, Tensor* x, const void*, Tensor* w, const void*,
                                             Convolution* c, Tensor* y, void* output, int,
                                             int* count, Found* found, void*, size_t, bool) {
  if (!Agree(*w, *x, *c, *y)) return kBadParameter;
  *count = 1;
  *found = {};
  // The real one runs its candidates on the caller's buffers.
  return QueueElementwise([y = *y, output] { y.Fill(output, [](const Index&) { return 1.0F; }); });
}

Status miopenConvolutionForwardGetSolution(char*, Tensor* w, Tensor* x, Convolution* c, Tensor* y,
                                           size_t most, size_t* count, Offered* offered) {
  *count = 0;
  for (const Solution& solution : library_doubles::SolutionsFor(y->pixels(), SIZE_MAX)) {
    if (*count == most) break;
    offered[(*count)++] = {1, solution.workspace_bytes(), kFirstId + solution.number, 0};
  }
  return Agree(*w, *x, *c, *y) ? kSuccess : kBadParameter;
}

Status miopenConvolutionForwardCompileSolution(char*, Tensor* w, Tensor* x, Convolution* c,
                                               Tensor* y, uint64_t) {
  return Agree(*w, *x, *c, *y) ? kSuccess : kBadParameter;
}

Status miopenConvolutionForwardImmediate(char*, Tensor* w, const void* weights, Tensor* x,
                                         const void* input, Convolution* c, Tensor* y, void* output,
                                         void* workspace, size_t bytes, uint64_t id) {
  const auto solution = library_doubles::FindSolution(static_cast<int64_t>(id - kFirstId));
  if (!solution || !Agree(*w, *x, *c, *y) || bytes < solution->workspace_bytes() ||
      (workspace == nullptr) != (bytes == 0)) {
    return kBadParameter;
  }
  const auto work = [w = *w, weights, x = *x, input, c = *c, y = *y, output](int lost) {
    y.Fill(output, [&](const Index& at) { return Convolve(w, weights, x, input, c, at, lost); });
  };
  return solution->Queue(y->pixels(), workspace, work) ? kSuccess : kFailed;
}

Status miopenOpTensor(char*, int operation, const float* a_factor, Tensor* a, const void* a_data,
                      const float* b_factor, Tensor* b, const void* b_data, const float* beta,
                      Tensor* c, void* c_data) {
  if (operation != 0 || *beta != 0) return kNotImplemented;
  // The real one would launch a grid that is too high for some GPUs.
  if (b->rank != c->rank || (c->rank == 3 && (c->sizes[2] + 63) / 64 * 64 > 65'535)) return kFailed;
  const auto add = [=, p = *a_factor, q = *b_factor, a = *a, b = *b, c = *c] {
    c.Fill(c_data,
           [&](const Index& at) { return p * a.Load(a_data, at) + q * b.Load(b_data, at); });
  };
  // The real one gives a block to each channel of each image.
  return QueueElementwise(add, b->pixels() == 1 && c->sizes[0] > 256 && c->pixels() == c->sizes[0]);
}

Status miopenActivationForward(char*, Activation* activation, const float* alpha, Tensor* x,
                               const void* input, const float* beta, Tensor* y, void* output) {
  if (*alpha != 1 || *beta != 0 || x->type == Type::kBf16) return kNotImplemented;
  return QueueElementwise([=, ceiling = activation->ceiling, x = *x, y = *y] {
    y.Fill(output, [&](const Index& at) { return std::clamp(x.Load(input, at), 0.0F, ceiling); });
  });
}

Status miopenCreateFusionPlan(Plan** plan, int, Tensor*) { return Create(plan); }
Status miopenDestroyFusionPlan(Plan* plan) { return Destroy(plan); }
Status miopenCreateOperatorArgs(PlanArguments** arguments) { return Create(arguments); }
Status miopenDestroyOperatorArgs(PlanArguments* arguments) { return Destroy(arguments); }

Status miopenCreateOpConvForward(Plan* plan, Plan** operation, Convolution* c, Tensor* w) {
  plan->convolution = *c;
  plan->w = *w;
  return Append(plan, 'c', operation);
}

Status miopenCreateOpBiasForward(Plan* plan, Plan** operation, Tensor* b) {
  plan->b = *b;
  return Append(plan, 'b', operation);
}

Status miopenCreateOpActivationForward(Plan* plan, Plan** operation, int mode) {
  return Append(plan, mode == 3 ? 'r' : '?', operation);
}

Status miopenCompileFusionPlan(char*, Plan* plan) {
  return plan->order == "cbr" && plan->convolution.groups == 1 ? kSuccess : kUnsupported;
}

Status miopenSetOpArgsConvForward(PlanArguments* arguments, Plan*, const float*, const float*,
                                  const void* weights) {
  arguments->weights = weights;
  return kSuccess;
}

Status miopenSetOpArgsBiasForward(PlanArguments* arguments, Plan*, const float*, const float*,
                                  const void* bias) {
  arguments->bias = bias;
  return kSuccess;
}

Status miopenSetOpArgsActivForward(PlanArguments*, Plan*, const float*, const float*, double,
                                   double, double) {
  return kSuccess;
}

Status miopenExecuteFusionPlan(char*, Plan* plan, Tensor* x, const void* input, Tensor* y,
                               void* output, PlanArguments* arguments) {
  if (!Agree(plan->w, *x, plan->convolution, *y)) return kBadParameter;
  const auto work = [=, p = *plan, x = *x, y = *y, given = *arguments](int) {
    y.Fill(output, [&](const Index& at) {
      const float sum = Convolve(p.w, given.weights, x, input, p.convolution, at, 0);
      return std::max(sum + p.b.Load(given.bias, at), 0.0F);
    });
  };
  return Solution{1}.Queue(y->pixels(), nullptr, work) ? kSuccess : kFailed;
}

}  // extern "C"

// NOLINTEND(readability-identifier-naming)
