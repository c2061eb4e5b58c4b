// The evaluator's products and convolutions, in tiles whose size does not depend on the host.
#include <Eigen/Core>
#include <algorithm>
#include <vector>

#include "server/graph/host_kernels.h"

namespace tuner::graph {
namespace {

constexpr int64_t kTile = 128;
// The most floats of an image that a thread unfolds at once.
constexpr int64_t kUnfolded = 1 << 18;

using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

int64_t Tiles(int64_t size, int64_t tile) { return (size + tile - 1) / tile; }

// D[m, n] = A[m, k] times the transpose of B[n, k].
void Multiply(int64_t m, int64_t n, int64_t k, const float* a, const float* b, float* d,
              int64_t d_leading) {
  Eigen::Map<Matrix, 0, Eigen::OuterStride<>>(d, m, n, Eigen::OuterStride<>(d_leading)).noalias() =
      Eigen::Map<const Matrix>(a, m, k) * Eigen::Map<const Matrix>(b, n, k).transpose();
}

// Writes the terms of one output pixel, in the order of KCYX weights.
float* Unfold(const Node& node, const float* image, int64_t pixel, float* out) {
  const int64_t height = node.inputs[0]->shape[2];
  const int64_t width = node.inputs[0]->shape[3];
  const Window& down = node.windows[0];
  const Window& across = node.windows[1];
  const int64_t top = pixel / node.shape[3] * down.stride - down.pad_begin;
  const int64_t left = pixel % node.shape[3] * across.stride - across.pad_begin;
  for (int64_t c = node.inputs[1]->shape[1]; c > 0; --c, image += height * width) {
    for (int64_t y = top; y < top + down.span(); y += down.dilation) {
      for (int64_t x = left; x < left + across.span(); x += across.dilation) {
        *out++ = y >= 0 && y < height && x >= 0 && x < width ? image[y * width + x] : 0;
      }
    }
  }
  return out;
}

}  // namespace

Tensor HostProduct(const Node& node, const Tensor& a, const Tensor& b) {
  const int64_t k = b.shape.back();
  const int64_t n = node.shape.back();
  const int64_t batch = b.count() / (n * k);
  const int64_t m = node.count() / (batch * n);
  const int64_t down = Tiles(m, kTile);
  const int64_t across = Tiles(n, kTile);
  Tensor result = Tensor::Allocate(node.type, node.shape);
  const int64_t grain = GrainFor(std::min(m, kTile) * k);
  ParallelFor(batch * down * across, grain, [&](int64_t begin, int64_t end) {
    for (int64_t tile = begin; tile < end; ++tile) {
      const int64_t matrix = tile / (down * across);
      const int64_t row = tile / across % down * kTile;
      const int64_t column = tile % across * kTile;
      Multiply(std::min(kTile, m - row), std::min(kTile, n - column), k,
               &a.Elements<float>()[(matrix * m + row) * k],
               &b.Elements<float>()[(matrix * n + column) * k],
               &result.Elements<float>()[(matrix * m + row) * n + column], n);
    }
  });
  return result;
}

Tensor HostConvolution(const Node& node, const Tensor& x, const Tensor& weights) {
  const int64_t terms = weights.count() / node.shape[1];
  const int64_t filters = node.shape[1] / node.groups;
  const int64_t pixels = node.shape[2] * node.shape[3];
  const int64_t images = node.shape[0] * node.groups;
  const int64_t tile_pixels = std::clamp<int64_t>(kUnfolded / terms, 1, kTile);
  const int64_t down = Tiles(filters, kTile);
  const int64_t across = Tiles(pixels, tile_pixels);
  Tensor result = Tensor::Allocate(node.type, node.shape);
  const int64_t grain = GrainFor(tile_pixels * terms * Tiles(filters, 16));
  ParallelFor(images * down * across, grain, [&](int64_t begin, int64_t end) {
    std::vector<float> unfolded(tile_pixels * terms);
    for (int64_t tile = begin; tile < end; ++tile) {
      const int64_t image = tile / (down * across);
      const int64_t filter = tile % down * kTile;
      const int64_t first = tile / down % across * tile_pixels;
      const int64_t count = std::min(tile_pixels, pixels - first);
      const float* from = &x.Elements<float>()[image * (x.count() / images)];
      float* next = unfolded.data();
      for (int64_t i = 0; i < count; ++i) next = Unfold(node, from, first + i, next);
      Multiply(std::min(kTile, filters - filter), count, terms,
               &weights.Elements<float>()[(image % node.groups * filters + filter) * terms],
               unfolded.data(),
               &result.Elements<float>()[(image * filters + filter) * pixels + first], pixels);
    }
  });
  return result;
}

}  // namespace tuner::graph
