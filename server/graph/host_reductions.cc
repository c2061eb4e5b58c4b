// The evaluator's operators over rows and windows. Reals are summed in fp64.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <type_traits>

#include "server/graph/host_kernels.h"

namespace tuner::graph {
namespace {

using L = v1::Layer;

template <typename T>
T Larger(T a, T b) {
  return std::isnan(b) ? b : std::max(a, b);
}

template <typename T>
T Reduce(Op op, std::span<T> row) {
  if (op == L::OP_ROW_MAX) return std::accumulate(row.begin(), row.end(), row[0], Larger<T>);
  if (op == L::OP_ROW_MIN) {
    return std::accumulate(row.begin(), row.end(), row[0],
                           [](T a, T b) { return std::isnan(b) ? b : std::min(a, b); });
  }
  using Sum = std::conditional_t<std::is_integral_v<T>, uint64_t, double>;
  Sum sum = 0;
  for (const auto element : row) sum += static_cast<Sum>(element);
  return static_cast<T>(op == L::OP_ROW_MEAN ? sum / row.size() : sum);
}

void Rescale(const Node& node, std::span<float> row, float* out) {
  const bool normalize = node.op == L::OP_NORMALIZE;
  const double centre = Reduce(normalize ? L::OP_ROW_MEAN : L::OP_ROW_MAX, row);
  double sum = 0;
  for (const float x : row) sum += normalize ? (x - centre) * (x - centre) : std::exp(x - centre);
  const double spread = normalize ? std::sqrt(sum / row.size() + node.real) : std::log(sum);
  for (const float x : row) {
    const double y = normalize ? (x - centre) / spread : x - centre - spread;
    *out++ = static_cast<float>(node.op == L::OP_SOFTMAX ? std::exp(y) : y);
  }
}

// What one output sees of an axis: `taps` elements of the input, a dilation apart from `first` on.
struct Reach {
  Reach(const Window& w, int64_t extent, int64_t output) : step(w.dilation) {
    const int64_t start = output * w.stride - w.pad_begin;
    const auto below = [&](int64_t limit) {
      return std::clamp<int64_t>((limit - start + step - 1) / step, 0, w.size);
    };
    first = start + below(0) * step;
    taps = below(extent) - below(0);
    padded_taps = below(extent + w.pad_end);
  }

  int64_t step;
  int64_t first = 0;
  int64_t taps = 0;
  int64_t padded_taps = 0;
};

template <typename T>
T PoolOne(Op op, const T* image, const Shape& extents, const Reach& z, const Reach& y,
          const Reach& x) {
  T most = std::is_integral_v<T> ? std::numeric_limits<T>::lowest()
                                 : -std::numeric_limits<T>::infinity();
  double sum = 0;
  for (int64_t i = 0; i < z.taps; ++i) {
    for (int64_t j = 0; j < y.taps; ++j) {
      const int64_t line = (z.first + i * z.step) * extents[1] + y.first + j * y.step;
      for (int64_t k = 0; k < x.taps; ++k) {
        const T value = image[line * extents[2] + x.first + k * x.step];
        most = Larger(most, value);
        sum += static_cast<double>(value);
      }
    }
  }
  if (op == L::OP_POOL_MAX) return most;
  return static_cast<T>(op == L::OP_POOL_MEAN
                            ? sum / z.taps / y.taps / x.taps
                            : sum / z.padded_taps / y.padded_taps / x.padded_taps);
}

}  // namespace

Tensor HostRows(const Node& node, const Tensor& x) {
  // The rows' axes are moved to the end, and afterwards back.
  Axes order(node.rank());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_partition(order,
                                [&](int axis) { return !std::ranges::count(node.axes, axis); });
  Shape moved;
  Map there(order.size());
  Map back;
  for (const int axis : order) {
    there[axis].axis = static_cast<int>(moved.size());
    back.push_back({axis});
    moved.push_back(x.shape[axis]);
  }
  const bool in_place = std::ranges::is_sorted(order);
  const Tensor rows = in_place ? x : HostRemap(x, moved, there);
  const int64_t length = Count(std::span(moved).last(node.axes.size()));

  Tensor result = Tensor::Allocate(node.type, Reduces(node.op) ? node.shape : moved);
  ParallelFor(x.count() / length, GrainFor(length), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      if (Reduces(node.op)) {
        WithHeldType(node.type, [&]<typename T>(T) {
          result.Elements<T>()[i] = Reduce(node.op, rows.Elements<T>().subspan(i * length, length));
        });
      } else {
        Rescale(node, rows.Elements<float>().subspan(i * length, length),
                &result.Elements<float>()[i * length]);
      }
    }
  });
  if (!IsReal(node.type)) return result.Cast(node.type);
  return Reduces(node.op) || in_place ? result : HostRemap(result, node.shape, back);
}

Tensor HostPool(const Node& node, const Tensor& x) {
  std::vector<Window> windows = node.windows;
  Shape extents(x.shape.end() - std::ssize(windows), x.shape.end());
  Shape sizes(node.shape.end() - std::ssize(windows), node.shape.end());
  windows.resize(3);
  extents.resize(3, 1);
  sizes.resize(3, 1);

  Tensor result = Tensor::Allocate(node.type, node.shape);
  WithHeldType(node.type, [&]<typename T>(T) {
    const int64_t pixels = Count(extents);
    ParallelFor(x.count() / pixels, GrainFor(pixels), [&](int64_t begin, int64_t end) {
      T* out = &result.Elements<T>()[begin * Count(sizes)];
      for (int64_t i = begin; i < end; ++i) {
        const T* image = &x.Elements<T>()[i * pixels];
        for (int64_t a = 0; a < sizes[0]; ++a) {
          const Reach outer(windows[0], extents[0], a);
          for (int64_t b = 0; b < sizes[1]; ++b) {
            const Reach middle(windows[1], extents[1], b);
            for (int64_t c = 0; c < sizes[2]; ++c) {
              *out++ = PoolOne(node.op, image, extents, outer, middle, {windows[2], extents[2], c});
            }
          }
        }
      }
    });
  });
  return result;
}

}  // namespace tuner::graph
