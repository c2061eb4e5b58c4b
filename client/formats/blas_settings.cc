#include "client/formats/blas_settings.h"

#include <algorithm>
#include <unordered_map>

#include "client/formats/text.h"
#include "common/base/error.h"

namespace tuner {
namespace {

// From the options of both bench programs, and from what the libraries log.
constexpr std::string_view kValued =
    "function precision api_method m n k lda ldb ldc ldd stride_a stride_b stride_c stride_d alpha "
    "beta alphai betai transa transb batch_count batch_mode a_type b_type c_type d_type "
    "compute_type scale_type bias_type bias_source bias_stride activation_type scalea scaleb "
    "call_count";
constexpr std::string_view kSwitches =
    "bias_vector scalec scaled scalealpha_vector swizzlea swizzleb gradient use_e amaxd amaxscalea "
    "amaxscaleb grouped_gemm device_scalar_alpha";
// These say how a bench program runs or which solution it takes, and not what it computes.
constexpr std::string_view kIgnored =
    "algo algo_method any_stride atomics_allowed atomics_mode atomics_not_allowed aux_type "
    "c_equal_d c_noalias_d cold_iters device flags flush flush_batch_count flush_memory_size hmm i "
    "initialization iters j kernel_name lde log_function_name outofplace print_kernel_info "
    "requested_solution rotating skip_slow_solution_ratio solution_index solution_name splitk "
    "stride_e use_gpu_timer use_user_args v verify wgm workspace activation_arg1 activation_arg2 "
    "api int4_encoding";
constexpr std::pair<std::string_view, std::string_view> kAliases[] = {
    {"f", "function"},        {"rocblas_function", "function"},
    {"r", "precision"},       {"transposea", "transa"},
    {"transposeb", "transb"}, {"sizem", "m"},
    {"sizen", "n"},           {"sizek", "k"},
    {"batch", "batch_count"}, {"activation", "activation_type"}};

// Any value but 0 asks for something that cannot be tuned.
constexpr std::pair<std::string_view, std::string_view> kRefused[] = {
    {"gradient", "a gradient epilogue"},
    {"use_e", "an auxiliary output"},
    {"scalealpha_vector", "a vector of alphas"},
    {"scalec", "a scale for C"},
    {"scaled", "a scale for D"},
    {"swizzlea", "a swizzled matrix"},
    {"swizzleb", "a swizzled matrix"},
    {"amaxd", "an amax"},
    {"amaxscalea", "an amax"},
    {"amaxscaleb", "an amax"},
    {"grouped_gemm", "a grouped GEMM"},
    {"device_scalar_alpha", "an alpha on the device"},
    {"batch_mode", "a batch of pointers"},
    {"bias_stride", "a bias for each matrix of a batch"}};

enum class Kind { kValued, kSwitch, kIgnored };
struct Setting {
  size_t index;
  Kind kind;
};

const std::unordered_map<std::string_view, Setting>& Settings() {
  static const auto kSettings = [] {
    std::unordered_map<std::string_view, Setting> settings;
    for (const auto& [names, kind] : {std::pair(kValued, Kind::kValued),
                                      {kSwitches, Kind::kSwitch},
                                      {kIgnored, Kind::kIgnored}}) {
      for (const std::string_view name : Words(names)) {
        settings.emplace(name, Setting{settings.size(), kind});
      }
    }
    for (const auto& [alias, name] : kAliases) settings.emplace(alias, settings.at(name));
    return settings;
  }();
  return kSettings;
}

bool IsAmong(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

void Refuse(LoggedCall& logged, std::string_view what) {
  if (logged.untunable.empty()) logged.untunable = fmt::format("{} cannot be tuned", what);
}

// A profile names rocBLAS's C function, such as "rocblas_sgemm_strided_batched_64". Returns its
// precision, if it has one, and leaves what rocblas-bench calls it.
std::string_view TakePrecision(std::string_view& function) {
  if (!function.starts_with("rocblas_")) return "";
  function.remove_prefix(sizeof "rocblas_" - 1);
  if (function.ends_with("_64")) function.remove_suffix(3);
  if (function.find("gemm") != 1) return "";
  return std::exchange(function, function.substr(1)).substr(0, 1);
}

}  // namespace

BlasSettings::BlasSettings(std::string_view library)
    : library_(library), values_(Settings().size()) {}

void BlasSettings::Set(std::string_view name, std::string_view value) {
  const auto found = Settings().find(name);
  if (found == Settings().end()) {
    if (unknown_.empty()) unknown_ = name;
    return;
  }
  const auto [index, kind] = found->second;
  if (kind == Kind::kIgnored) return;
  if (value.empty() && kind == Kind::kValued) {
    throw InputError("the line is cut short: {} lacks its value", name);
  }
  if (kind == Kind::kSwitch && !IsAmong(value, {"", "0", "1", "false", "true"})) {
    throw InputError("other text, \"{}\", breaks into the line", value);
  }
  if (value.empty()) value = "1";
  if (!values_[index].empty() && values_[index] != value) {
    throw InputError("{} is both {} and {}, so two lines may be mixed", name, values_[index],
                     value);
  }
  values_[index] = value;
}

std::string_view BlasSettings::Text(std::string_view name) const {
  return values_[Settings().at(name).index];
}

bool BlasSettings::IsOn(std::string_view name) const {
  return !IsAmong(Text(name), {"", "0", "false"});
}

bool BlasSettings::IsGemm() const {
  std::string_view function = Text("function");
  TakePrecision(function);
  return library_ == kHipblaslt
             ? IsAmong(function, {"", "matmul"})
             : IsAmong(function, {"gemm", "gemm_ex", "gemm_strided_batched",
                                  "gemm_strided_batched_ex", "gemm_batched", "gemm_batched_ex"});
}

template <typename T>
std::optional<T> BlasSettings::Number(std::string_view name) const {
  const std::string_view text = Text(name);
  if (text.empty()) return std::nullopt;
  if (const auto number = ParseNumber<T>(text)) return number;
  throw InputError("{} is \"{}\", not a number", name, text);
}

v1::DataType BlasSettings::Type(std::string_view name, std::string_view otherwise,
                                LoggedCall& logged) const {
  const std::string_view text = Has(name) ? Text(name) : otherwise;
  if (const auto type = BlasTypeNamed(text)) return *type;
  if (!text.ends_with("_r") && !text.ends_with("_c") && !IsAmong(text, {"d", "c", "z"})) {
    throw InputError("{} is \"{}\", not a type", name, text);
  }
  Refuse(logged, fmt::format("the type {}", text));
  return v1::DATA_TYPE_UNSPECIFIED;
}

void BlasSettings::ReadMatrices(LoggedCall& logged) const {
  std::string_view function = Text("function");
  std::string_view precision = TakePrecision(function);
  if (Has("precision")) precision = Text("precision");
  if (precision.empty()) precision = library_ == kHipblaslt ? "f16_r" : "f32_r";
  if (function.starts_with("gemm_batched")) Refuse(logged, "a batch of pointers");
  if (function.starts_with("gemm") && !function.ends_with("_ex") &&
      BlasTypeNamed(precision) == v1::DATA_TYPE_F16) {
    Refuse(logged, "summing in f16_r");
  }

  BlasCall& call = logged.call;
  for (const auto& [letter, matrix] :
       {std::pair('a', &call.a), {'b', &call.b}, {'c', &call.c}, {'d', &call.d}}) {
    matrix->type = Type(letter + std::string("_type"), precision, logged);
    matrix->leading = Number<int64_t>(std::string("ld") + letter);
    matrix->stride = Number<int64_t>(std::string("stride_") + letter);
  }
  for (const auto& [name, matrix] : {std::pair("transa", &call.a), {"transb", &call.b}}) {
    if (!IsAmong(Text(name), {"", "n", "t", "c"})) {
      throw InputError("{} is \"{}\", not N or T", name, Text(name));
    }
    matrix->transposed = IsAmong(Text(name), {"t", "c"});
  }
}

void BlasSettings::ReadExtras(LoggedCall& logged) const {
  BlasCall& call = logged.call;
  std::string_view compute = Text("compute_type");
  if (compute.starts_with("c_")) compute.remove_prefix(2);
  call.tf32 = IsAmong(compute, {"xf32_r", "x"});
  if (!call.tf32 && !IsAmong(compute, {"", "f32_r", "s"})) {
    if (!compute.ends_with("_r") && !compute.ends_with("_c")) {
      throw InputError("the line is cut short: compute_type is \"{}\"", compute);
    }
    Refuse(logged, fmt::format("summing in {}", compute));
  }

  if (IsOn("bias_vector")) {
    call.bias =
        Type("bias_type", BlasTypeName(call.d.type).empty() ? "f32_r" : BlasTypeName(call.d.type),
             logged);
    if (!IsAmong(Text("bias_source"), {"", "d"})) Refuse(logged, "a bias of A or B");
  }
  const std::string_view activation = Text("activation_type");
  if (activation == "relu") {
    call.activation = v1::Gemm::ACTIVATION_RELU;
  } else if (activation == "gelu") {
    call.activation = v1::Gemm::ACTIVATION_GELU_TANH;
  } else if (IsAmong(activation, {"swish", "silu"})) {
    call.activation = v1::Gemm::ACTIVATION_SILU;
  } else if (!IsAmong(activation, {"", "none"})) {
    Refuse(logged, fmt::format("the activation \"{}\"", activation));
  }

  if (IsOn("scalea") || IsOn("scaleb")) {
    const bool vector = IsAmong(Text("scalea"), {"2", "v"});
    call.scaling = vector ? v1::Gemm::SCALING_VECTOR : v1::Gemm::SCALING_TENSOR;
    if (Text("scalea") != Text("scaleb") || !(vector || IsAmong(Text("scalea"), {"1", "s"}))) {
      Refuse(logged, "scaling by blocks, or of A and B in different ways,");
    }
  }
  for (const auto& [name, what] : kRefused) {
    if (IsOn(name)) Refuse(logged, what);
  }
}

LoggedCall BlasSettings::Read() const {
  LoggedCall logged{.library = library_,
                    .count = static_cast<double>(Number<uint64_t>("call_count").value_or(1))};
  if (!IsGemm()) {
    if (!Has("function")) throw InputError("the line is cut short before its function");
    logged.untunable = fmt::format("the function \"{}\" is not a plain GEMM", Text("function"));
    return logged;
  }
  BlasCall& call = logged.call;
  for (const auto& [name, size] : {std::pair("m", &call.m), {"n", &call.n}, {"k", &call.k}}) {
    if (!Has(name)) throw InputError("the line is cut short: it has no size {}", name);
    *size = *Number<int64_t>(name);
  }
  call.batch = Number<int64_t>("batch_count").value_or(1);
  call.alpha = Number<float>("alpha").value_or(1);
  call.beta = Number<float>("beta").value_or(0);
  ReadMatrices(logged);
  ReadExtras(logged);
  call.Complete();
  if (!unknown_.empty()) Refuse(logged, fmt::format("the unknown setting \"{}\"", unknown_));
  return logged;
}

}  // namespace tuner
