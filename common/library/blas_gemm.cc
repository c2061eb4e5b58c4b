#include "common/library/blas_gemm.h"

#include <algorithm>
#include <charconv>

namespace tuner {
namespace {

// `rows` and `columns` are those of the transpose of the operator's matrix.
BlasGemm::Matrix Describe(const v1::Gemm::Matrix& matrix, v1::DataType type, int64_t rows,
                          int64_t columns, int64_t batch, void* address) {
  if (matrix.column_major()) std::swap(rows, columns);
  const int64_t leading = matrix.leading() == 0 ? rows : matrix.leading();
  const bool has_stride = batch > 1 && matrix.has_batch_stride();
  return {.type = type,
          .transposed = matrix.column_major(),
          .rows = rows,
          .columns = columns,
          .leading = leading,
          .stride = has_stride ? matrix.batch_stride() : leading * columns,
          .address = address};
}

}  // namespace

BlasGemm::BlasGemm(const v1::Gemm& gemm, const CallBuffers& buffers)
    : m(gemm.n()),
      n(gemm.m()),
      k(gemm.k()),
      batch(std::max<int64_t>(gemm.batch(), 1)),
      alpha(gemm.has_alpha() ? gemm.alpha() : 1),
      beta(gemm.beta()),
      a(Describe(gemm.b(), gemm.b_type() == v1::DATA_TYPE_UNSPECIFIED ? gemm.type() : gemm.b_type(),
                 m, k, batch, buffers("b"))),
      b(Describe(gemm.a(), gemm.type(), k, n, batch, buffers("a"))),
      d(Describe(gemm.d(), gemm.output_type(), m, n, batch, buffers("d"))),
      c(d),
      tf32(gemm.tf32() && gemm.type() == v1::DATA_TYPE_F32) {
  if (d.transposed) throw Unsupported("D must be row-major");
  if (beta != 0) c.address = buffers("c");
}

std::optional<int> ParseSolutionIndex(const std::string& text) {
  int index = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), index);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return index;
}

}  // namespace tuner
