#include "client/formats/blas_call.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/base/error.h"

namespace tuner {
namespace {

// The first name of a type is the one to write.
constexpr std::pair<std::string_view, v1::DataType> kTypes[] = {
    {"f32_r", v1::DATA_TYPE_F32},
    {"s", v1::DATA_TYPE_F32},
    {"f16_r", v1::DATA_TYPE_F16},
    {"h", v1::DATA_TYPE_F16},
    {"bf16_r", v1::DATA_TYPE_BF16},
    {"f8_r", v1::DATA_TYPE_F8_E4M3},
    {"bf8_r", v1::DATA_TYPE_F8_E5M2},
    {"f8_fnuz_r", v1::DATA_TYPE_F8_E4M3_FNUZ},
    {"bf8_fnuz_r", v1::DATA_TYPE_F8_E5M2_FNUZ}};

// Before it is transposed.
struct Extent {
  int64_t rows;
  int64_t columns;
};

Extent Stored(const BlasCall::Matrix& matrix, int64_t rows, int64_t columns) {
  return matrix.transposed ? Extent{columns, rows} : Extent{rows, columns};
}

void CheckRange(std::string_view name, int64_t value, int64_t least, int64_t most = INT32_MAX) {
  if (value < least || value > most) {
    throw InputError("{} is {}, not from {} to {}", name, value, least, most);
  }
}

void CompleteMatrix(char name, BlasCall::Matrix& matrix, int64_t rows, int64_t columns) {
  const Extent stored = Stored(matrix, rows, columns);
  matrix.leading = matrix.leading.value_or(stored.rows);
  CheckRange(std::string("ld") + name, *matrix.leading, stored.rows);
  matrix.stride = matrix.stride.value_or(*matrix.leading * stored.columns);
  CheckRange(std::string("stride_") + name, *matrix.stride, 0, INT64_MAX);
}

// The server refuses a whole job for one GEMM beyond its limits, so they are held here too.
void Require(bool holds, std::string_view what) {
  if (!holds) throw InputError("{} cannot be tuned", what);
}

void Convert(const BlasCall::Matrix& from, Extent stored, int64_t batch, v1::Gemm::Matrix& to) {
  const int64_t dense = *from.leading * stored.columns;
  Require(*from.leading <= 1 << 30 && dense <= int64_t{1} << 33 &&
              (batch == 1 || *from.stride <= (int64_t{1} << 33) / batch),
          "a matrix of more than 2^33 elements");
  to.set_column_major(from.transposed);
  if (*from.leading != stored.rows) to.set_leading(*from.leading);
  if (batch > 1 && *from.stride != dense) to.set_batch_stride(*from.stride);
}

bool OutputsOverlap(const BlasCall& call) {
  const int64_t stride = *call.d.stride;
  const bool follow = stride >= (call.n - 1) * *call.d.leading + call.m;
  const bool side_by_side =
      stride >= call.m && (call.batch - 1) * stride + call.m <= *call.d.leading;
  return call.batch > 1 && !follow && !side_by_side;
}

bool IsUsable(float factor) { return std::abs(factor) >= 0x1p-20F && std::abs(factor) <= 0x1p10F; }

BlasCall::Matrix FromOurs(const v1::Gemm::Matrix& ours, v1::DataType type) {
  BlasCall::Matrix matrix{.transposed = ours.column_major(), .type = type};
  if (ours.leading() != 0) matrix.leading = ours.leading();
  if (ours.has_batch_stride()) matrix.stride = ours.batch_stride();
  return matrix;
}

}  // namespace

double BlasCall::Flops() const {
  return 2.0 * static_cast<double>(m) * static_cast<double>(n) * static_cast<double>(k) *
         static_cast<double>(batch);
}

void BlasCall::Complete() {
  CheckRange("m", m, 0);
  CheckRange("n", n, 0);
  CheckRange("k", k, 0);
  CheckRange("the batch", batch, 0);
  CompleteMatrix('a', a, m, k);
  CompleteMatrix('b', b, k, n);
  // Calls that update C in place name no D.
  if (!d.leading) d.leading = c.leading;
  if (!d.stride) d.stride = c.stride;
  if (!c.leading) c.leading = d.leading;
  if (!c.stride) c.stride = d.stride;
  CompleteMatrix('c', c, m, n);
  CompleteMatrix('d', d, m, n);
}

v1::Gemm ToGemm(const BlasCall& call) {
  Require(call.Flops() > 0, "a GEMM with a size of 0");
  Require(std::max({call.m, call.n, call.k}) <= 1 << 30 && call.batch <= 1 << 25 &&
              call.batch * call.n <= int64_t{1} << 32,
          "a size above 2^30, or so large a batch,");
  Require(IsUsable(call.alpha) && (call.beta == 0 || IsUsable(call.beta)),
          "an alpha or beta whose size is not from 2^-20 to 2^10");
  Require(call.beta == 0 || (call.c.type == call.d.type && call.c.leading == call.d.leading &&
                             (call.batch == 1 || call.c.stride == call.d.stride)),
          "a C whose type or layout is not D's");
  v1::Gemm gemm;
  gemm.set_m(call.n);
  gemm.set_n(call.m);
  gemm.set_k(call.k);
  if (call.batch > 1) gemm.set_batch(call.batch);
  gemm.set_type(call.b.type);
  if (call.a.type != call.b.type) gemm.set_b_type(call.a.type);
  gemm.set_output_type(call.d.type);
  Convert(call.b, Stored(call.b, call.k, call.n), call.batch, *gemm.mutable_a());
  Convert(call.a, Stored(call.a, call.m, call.k), call.batch, *gemm.mutable_b());
  Convert(call.d, {call.m, call.n}, call.batch, *gemm.mutable_d());
  Require(!OutputsOverlap(call), "a batch whose outputs overlap");
  if (call.alpha != 1) gemm.set_alpha(call.alpha);
  if (call.beta != 0) gemm.set_beta(call.beta);
  if (call.bias) {
    gemm.set_bias(v1::Gemm::BIAS_COLUMNS);
    if (*call.bias != call.d.type) gemm.set_bias_type(*call.bias);
  }
  gemm.set_activation(call.activation);
  gemm.set_scaling(call.scaling);
  gemm.set_tf32(call.tf32 && call.b.type == v1::DATA_TYPE_F32);
  // A framework's x W^T reaches BLAS with the weights first. Batches are attention, which has none.
  gemm.set_constant_b(call.batch == 1 || *call.a.stride == 0);
  return gemm;
}

std::optional<BlasCall> ToBlasCall(const v1::Gemm& gemm) {
  if (gemm.bias() == v1::Gemm::BIAS_ROWS) return std::nullopt;
  const auto either = [](v1::DataType type, v1::DataType usual) {
    return type == v1::DATA_TYPE_UNSPECIFIED ? usual : type;
  };
  BlasCall call{.m = gemm.n(),
                .n = gemm.m(),
                .k = gemm.k(),
                .batch = std::max<int64_t>(gemm.batch(), 1),
                .a = FromOurs(gemm.b(), either(gemm.b_type(), gemm.type())),
                .b = FromOurs(gemm.a(), gemm.type()),
                .c = FromOurs(gemm.d(), gemm.output_type()),
                .d = FromOurs(gemm.d(), gemm.output_type()),
                .alpha = gemm.has_alpha() ? gemm.alpha() : 1,
                .beta = gemm.beta(),
                .activation = gemm.activation(),
                .scaling = gemm.scaling(),
                .tf32 = gemm.tf32()};
  if (gemm.bias() != v1::Gemm::BIAS_NONE) call.bias = either(gemm.bias_type(), gemm.output_type());
  call.Complete();
  return call;
}

std::optional<v1::DataType> BlasTypeNamed(std::string_view name) {
  for (const auto& [known, type] : kTypes) {
    if (known == name) return type;
  }
  return std::nullopt;
}

std::string_view BlasTypeName(v1::DataType type) {
  for (const auto& [name, known] : kTypes) {
    if (known == type) return name;
  }
  return "";
}

}  // namespace tuner
