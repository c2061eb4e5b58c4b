#include "server/operators/gemm_sizes.h"

#include <boost/algorithm/string/case_conv.hpp>
#include <cmath>

#include "common/data/names.h"
#include "server/operators/size_limits.h"

namespace tuner {
namespace {

void CheckType(v1::DataType type) {
  if (type != v1::DATA_TYPE_F32 && type != v1::DATA_TYPE_F16 && type != v1::DATA_TYPE_BF16 &&
      !IsFp8Type(type)) {
    throw InputError("a GEMM's types must be f32, f16, bf16 or fp8");
  }
}

// Beyond these, test data could not be scaled to keep every output both finite and telling.
void CheckFactor(std::string_view name, float factor) {
  if (factor != 0 && !(std::abs(factor) >= 0x1p-20F && std::abs(factor) <= 0x1p10F)) {
    throw InputError("the size of {} must be 0 or from 2^-20 to 2^10, not {}", name, factor);
  }
}

MatrixLayout LayOut(char name, const v1::Gemm::Matrix& matrix, int64_t batch, int64_t rows,
                    int64_t columns) {
  MatrixLayout layout = {.column_major = matrix.column_major(),
                         .matrices = 1,
                         .stride = 0,
                         .lines = matrix.column_major() ? columns : rows,
                         .length = matrix.column_major() ? rows : columns};
  layout.leading = matrix.leading() == 0 ? layout.length : matrix.leading();
  CheckSize(fmt::format("leading dimension of {}", name), layout.leading, layout.length);
  const std::string elements = fmt::format("the elements of {}", name);
  CheckProduct(elements, {layout.lines, layout.leading}, kTensorBits);
  if (batch > 1) {
    layout.stride =
        matrix.has_batch_stride() ? matrix.batch_stride() : layout.lines * layout.leading;
    CheckSize(fmt::format("batch stride of {}", name), layout.stride, 0, kTensorBits);
    CheckProduct(elements, {batch, layout.stride}, kTensorBits);
    if (layout.stride != 0) layout.matrices = batch;
  }
  return layout;
}

// The matrices of D may follow one another, or lie side by side as the heads of an attention do.
bool Overlaps(const MatrixLayout& d, int64_t batch) {
  const bool follow = d.stride >= (d.lines - 1) * d.leading + d.length;
  const bool side_by_side = d.stride >= d.length && (batch - 1) * d.stride + d.length <= d.leading;
  return batch > 1 && !follow && !side_by_side;
}

std::string NamePart(char name, const MatrixLayout& layout, int64_t batch) {
  std::string part;
  if (layout.leading != layout.length) part += fmt::format("-ld{}{}", name, layout.leading);
  if (batch > 1 && layout.stride != layout.lines * layout.leading) {
    part += fmt::format("-stride{}{}", name, layout.stride);
  }
  return part;
}

}  // namespace

GemmSizes::GemmSizes(const v1::Gemm& gemm)
    : type(gemm.type()),
      output_type(gemm.output_type()),
      m(gemm.m()),
      n(gemm.n()),
      k(gemm.k()),
      batch(gemm.batch() == 0 ? 1 : gemm.batch()),
      alpha(gemm.has_alpha() ? gemm.alpha() : 1),
      beta(gemm.beta()),
      bias(gemm.bias()),
      activation(gemm.activation()),
      constant_b(gemm.constant_b()),
      open_m(gemm.open_m()),
      b_type(gemm.b_type() == v1::DATA_TYPE_UNSPECIFIED ? type : gemm.b_type()),
      bias_type(gemm.bias_type() == v1::DATA_TYPE_UNSPECIFIED || bias == v1::Gemm::BIAS_NONE
                    ? output_type
                    : gemm.bias_type()),
      scaling(gemm.scaling()),
      tf32(gemm.tf32() && type == v1::DATA_TYPE_F32) {
  for (const v1::DataType each : {type, b_type, output_type, bias_type}) CheckType(each);
  CheckSize("size M", m);
  CheckSize("size N", n);
  CheckSize("size K", k);
  CheckSize("batch", batch);
  // The smallest blocks have 64 threads, however small a matrix is.
  CheckProduct("the batch", {batch}, kRowBits - 7);
  CheckProduct("the rows of all of D", {batch, m}, kRowBits);
  CheckFactor("alpha", alpha);
  CheckFactor("beta", beta);
  if (!v1::Gemm::Bias_IsValid(bias) || !v1::Gemm::Activation_IsValid(activation) ||
      !v1::Gemm::Scaling_IsValid(scaling)) {
    throw InputError("this server does not know that bias, activation or scaling");
  }
  if (open_m && (batch > 1 || gemm.a().column_major())) {
    throw InputError("M can be left open only for a batch of one with a row-major A");
  }
  if (gemm.d().column_major()) throw InputError("D must be row-major; swap A with B, and M with N");
  a = LayOut('A', gemm.a(), batch, m, k);
  b = LayOut('B', gemm.b(), batch, k, n);
  d = LayOut('D', gemm.d(), batch, m, n);
  if (Overlaps(d, batch))
    throw InputError("with a batch stride of {}, D's matrices overlap", d.stride);
}

int64_t GemmSizes::bias_count() const {
  return bias == v1::Gemm::BIAS_ROWS ? m : bias == v1::Gemm::BIAS_COLUMNS ? n : 0;
}

bool GemmSizes::only_libraries() const {
  return IsFp8Type(type) || IsFp8Type(output_type) || b_type != type || bias_type != output_type ||
         scaling != v1::Gemm::SCALING_NONE;
}

std::string GemmSizes::Name() const {
  std::string name = "gemm-" + (tf32 ? "tf32" : tuner::Name(type));
  if (b_type != type) name += "-by-" + tuner::Name(b_type);
  if (output_type != type) name += "-" + tuner::Name(output_type);
  name += fmt::format("-{}{}-{}x{}x{}", a.column_major ? 'N' : 'T', b.column_major ? 'N' : 'T', m,
                      n, k);
  if (batch > 1) name += fmt::format("-batch{}", batch);
  name += NamePart('a', a, batch) + NamePart('b', b, batch) + NamePart('d', d, batch);
  if (alpha != 1) name += fmt::format("-alpha{}", alpha);
  if (has_c()) name += fmt::format("-beta{}", beta);
  if (bias != v1::Gemm::BIAS_NONE) name += "-" + boost::to_lower_copy(v1::Gemm::Bias_Name(bias));
  if (bias_type != output_type) name += "-" + tuner::Name(bias_type);
  if (activation != v1::Gemm::ACTIVATION_NONE) {
    name += "-" +
            boost::to_lower_copy(v1::Gemm::Activation_Name(activation).substr(sizeof "ACTIVATION"));
  }
  if (scaling != v1::Gemm::SCALING_NONE) {
    name += "-" + boost::to_lower_copy(v1::Gemm::Scaling_Name(scaling));
  }
  if (constant_b) name += "-constant_b";
  if (open_m) name += "-open_m";
  return name;
}

void UseDeviceFp8(v1::Gemm& gemm, const v1::DeviceProfile& device) {
  const bool is_fnuz = device.arch().starts_with("gfx94");
  const auto native = [&](v1::DataType type) {
    if (type == v1::DATA_TYPE_F8_E4M3 || type == v1::DATA_TYPE_F8_E4M3_FNUZ) {
      return is_fnuz ? v1::DATA_TYPE_F8_E4M3_FNUZ : v1::DATA_TYPE_F8_E4M3;
    }
    if (!IsFp8Type(type)) return type;
    return is_fnuz ? v1::DATA_TYPE_F8_E5M2_FNUZ : v1::DATA_TYPE_F8_E5M2;
  };
  gemm.set_type(native(gemm.type()));
  gemm.set_b_type(native(gemm.b_type()));
  gemm.set_output_type(native(gemm.output_type()));
}

}  // namespace tuner
