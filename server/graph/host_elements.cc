// The evaluator's operators that work on single elements, or only move them.
#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <future>
#include <thread>
#include <type_traits>

#include "common/base/error.h"
#include "server/graph/host_kernels.h"

namespace tuner::graph {
namespace {

using L = v1::Layer;

constexpr int64_t kBlock = 1024;
// Less work than this does not repay starting a thread.
constexpr int64_t kGrain = 64 * kBlock;

// The points of a shape in row-major order, and where a view has them.
class Walk {
 public:
  Walk(const Shape& shape, const Strided& view) : offset_(view.offset) {
    for (size_t i = 0; i < shape.size(); ++i) {
      if (shape[i] == 1) continue;
      if (sizes_.back() == 1 || strides_.back() == shape[i] * view.strides[i]) {
        sizes_.back() *= shape[i];
        strides_.back() = view.strides[i];
      } else {
        sizes_.push_back(shape[i]);
        strides_.push_back(view.strides[i]);
      }
    }
  }

  // Calls `visit(point, element)` for the points in [begin, end).
  template <typename Visit>
  void Over(int64_t begin, int64_t end, const Visit& visit) const {
    const int64_t stride = strides_.back();
    while (begin < end) {
      int64_t element = offset_;
      int64_t rest = begin;
      for (size_t i = sizes_.size(); i-- > 0; rest /= sizes_[i]) {
        element += rest % sizes_[i] * strides_[i];
      }
      const int64_t stop = std::min(end, (begin / sizes_.back() + 1) * sizes_.back());
      for (; begin < stop; ++begin, element += stride) visit(begin, element);
    }
  }

 private:
  int64_t offset_;
  Shape sizes_ = {1};
  Shape strides_ = {0};
};

Walk WalkThrough(const Tensor& x, const Shape& shape, const Map& map) {
  return {shape, Strided{0, DenseStrides(x.shape)}.Through(map, shape.size())};
}

int64_t IntegerPower(uint64_t base, int64_t exponent) {
  if (exponent < 0 && base != 1 && base != UINT64_MAX) return 0;
  uint64_t power = 1;
  for (auto bits = static_cast<uint64_t>(exponent); bits != 0; bits >>= 1, base *= base) {
    if (bits & 1) power *= base;
  }
  return static_cast<int64_t>(power);
}

template <typename T>
using Blocks = std::array<std::array<T, kBlock>, 3>;

template <typename T>
void ApplyToBlock(Op op, const Blocks<T>& in, std::span<T> out) {
  constexpr bool kReal = std::is_floating_point_v<T>;
  // Integers wrap.
  using U = std::conditional_t<kReal, T, uint64_t>;
  const auto unary = [&](auto f) {
    for (size_t i = 0; i < out.size(); ++i) out[i] = static_cast<T>(f(in[0][i]));
  };
  const auto binary = [&](auto f) {
    for (size_t i = 0; i < out.size(); ++i) out[i] = static_cast<T>(f(in[0][i], in[1][i]));
  };
  switch (op) {
    case L::OP_ADD:
      return binary([](U a, U b) { return a + b; });
    case L::OP_SUB:
      return binary([](U a, U b) { return a - b; });
    case L::OP_MUL:
      return binary([](U a, U b) { return a * b; });
    case L::OP_DIV:
      return binary([](T a, T b) -> T { return kReal || (b != 0 && b != -1) ? a / b : U(a) * b; });
    case L::OP_MIN:
      return binary([](T a, T b) { return std::isnan(b) ? b : std::min(a, b); });
    case L::OP_MAX:
      return binary([](T a, T b) { return std::isnan(b) ? b : std::max(a, b); });
    case L::OP_POW:
      if constexpr (kReal) {
        return binary([](T a, T b) { return std::pow(a, b); });
      } else {
        return binary(IntegerPower);
      }
    case L::OP_NEG:
      return unary([](U a) { return -a; });
    case L::OP_ABS:
      return unary([](T a) { return a < 0 ? -U(a) : U(a); });
    case L::OP_SELECT:
      for (size_t i = 0; i < out.size(); ++i) out[i] = in[in[0][i] != 0 ? 1 : 2][i];
      return;
    case L::OP_EQUAL:
      return binary(std::equal_to());
    case L::OP_LESS:
      return binary(std::less());
    case L::OP_LESS_EQUAL:
      return binary(std::less_equal());
    case L::OP_AND:
      return binary(std::logical_and());
    case L::OP_OR:
      return binary(std::logical_or());
    case L::OP_NOT:
      return unary(std::logical_not());
    case L::OP_EXP:
      return unary([](T a) { return std::exp(a); });
    case L::OP_LOG:
      return unary([](T a) { return std::log(a); });
    case L::OP_SQRT:
      return unary([](T a) { return std::sqrt(a); });
    case L::OP_ERF:
      return unary([](T a) { return std::erf(a); });
    case L::OP_TANH:
      return unary([](T a) { return std::tanh(a); });
    case L::OP_SIGMOID:
      return unary([](double a) { return 1 / (1 + std::exp(-a)); });
    case L::OP_FLOOR:
      return unary([](T a) { return std::floor(a); });
    case L::OP_CEIL:
      return unary([](T a) { return std::ceil(a); });
    case L::OP_SIN:
      return unary([](T a) { return std::sin(a); });
    case L::OP_COS:
      return unary([](T a) { return std::cos(a); });
    default:
      throw Error("the host cannot evaluate {}", L::Op_Name(op));
  }
}

}  // namespace

void ParallelFor(int64_t count, int64_t grain,
                 const std::function<void(int64_t begin, int64_t end)>& work) {
  static const int64_t cores = std::clamp(std::thread::hardware_concurrency(), 1U, 32U);
  std::atomic<int64_t> next = 0;
  const auto drain = [&] {
    for (int64_t begin = 0; (begin = next.fetch_add(grain)) < count;) {
      work(begin, std::min(count, begin + grain));
    }
  };
  std::vector<std::future<void>> helpers;
  for (int64_t i = 1; i < cores && i * grain < count; ++i) helpers.push_back(std::async(drain));
  drain();
  for (std::future<void>& helper : helpers) helper.get();
}

int64_t GrainFor(int64_t elements) { return std::max<int64_t>(1, kGrain / elements); }

Tensor HostElementwise(const Node& node, std::vector<Tensor> inputs) {
  if (node.op == L::OP_CAST) return inputs[0].Cast(node.type);
  const v1::DataType held = IsReal(inputs.back().type) ? v1::DATA_TYPE_F32 : v1::DATA_TYPE_I64;
  Tensor result;
  std::vector<Walk> walks;
  for (Tensor& input : inputs) {
    input = input.Cast(held);
    walks.push_back(WalkThrough(input, node.shape, BroadcastMap(input.shape, node.rank())));
    if (input.shape == node.shape && input.storage.use_count() == 1) result = input;
  }
  if (!result.storage) result = Tensor::Allocate(held, node.shape);
  WithHeldType(held, [&]<typename T>(T) {
    ParallelFor(node.count(), kGrain, [&](int64_t begin, int64_t end) {
      Blocks<T> blocks;
      for (; begin < end; begin += kBlock) {
        const int64_t size = std::min(kBlock, end - begin);
        for (size_t i = 0; i < inputs.size(); ++i) {
          const T* from = inputs[i].Elements<T>().data();
          walks[i].Over(begin, begin + size, [&](int64_t point, int64_t element) {
            blocks[i][point - begin] = from[element];
          });
        }
        ApplyToBlock(node.op, blocks, result.Elements<T>().subspan(begin, size));
      }
    });
  });
  // Narrow reals keep the precision of fp32, so that the result is a reference for them.
  return IsReal(node.type) ? Tensor{node.type, node.shape, result.storage} : result.Cast(node.type);
}

Tensor HostRemap(const Tensor& x, const Shape& shape, const Map& map) {
  Tensor result = Tensor::Allocate(x.type, shape);
  const Walk walk = WalkThrough(x, shape, map);
  WithHeldType(x.type, [&]<typename T>(T) {
    const T* from = x.Elements<T>().data();
    T* to = result.Elements<T>().data();
    ParallelFor(result.count(), kGrain, [&](int64_t begin, int64_t end) {
      walk.Over(begin, end, [&](int64_t point, int64_t element) { to[point] = from[element]; });
    });
  });
  return result;
}

Tensor HostPaste(const Node& node, const std::vector<Tensor>& inputs) {
  Tensor result = Tensor::Allocate(node.type, node.shape);
  WithHeldType(node.type, [&]<typename T>(T) {
    const std::span<T> to = result.Elements<T>();
    std::ranges::fill(to, std::is_integral_v<T> ? static_cast<T>(std::llround(node.real))
                                                : static_cast<T>(node.real));
    for (size_t i = 0; i < inputs.size(); ++i) {
      Map map;
      for (int axis = 0; axis < node.rank(); ++axis) map.push_back({axis, node.corners[i][axis]});
      const std::span<T> from = inputs[i].Elements<T>();
      WalkThrough(result, inputs[i].shape, map)
          .Over(0, std::ssize(from),
                [&](int64_t point, int64_t element) { to[element] = from[point]; });
    }
  });
  return result;
}

Tensor HostGather(const Node& node, const Tensor& x, const Tensor& indices) {
  Tensor result = Tensor::Allocate(node.type, node.shape);
  const int64_t size = x.shape[node.axes[0]];
  const int64_t inner = DenseStrides(x.shape)[node.axes[0]];
  WithHeldType(node.type, [&]<typename T>(T) {
    const std::span<T> from = x.Elements<T>();
    T* to = result.Elements<T>().data();
    for (int64_t outer = 0; outer < std::ssize(from); outer += size * inner) {
      for (const int64_t index : indices.Elements<int64_t>()) {
        if (node.inputs[1]->constant && (index < -size || index >= size)) {
          throw InputError("{}: the index {} is outside an axis of {}", node.label, index, size);
        }
        // Kernels clamp too.
        const int64_t row = std::clamp<int64_t>(index < 0 ? index + size : index, 0, size - 1);
        to = std::copy_n(&from[outer + row * inner], inner, to);
      }
    }
  });
  return result;
}

}  // namespace tuner::graph
