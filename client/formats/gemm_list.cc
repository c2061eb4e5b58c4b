#include "client/formats/gemm_list.h"

#include <algorithm>
#include <map>

#include "client/formats/text.h"
#include "client/formats/yaml.h"

namespace tuner {
namespace {

// Every status of the job carries the list.
constexpr int kMaxSkipped = 1000;

// Unspecified for a type that cannot be tuned.
v1::DataType TypeNamed(std::string_view name) {
  if (name == "fp32") return v1::DATA_TYPE_F32;
  if (name == "bf16") return v1::DATA_TYPE_BF16;
  return name == "fp16" || name.empty() ? v1::DATA_TYPE_F16 : v1::DATA_TYPE_UNSPECIFIED;
}

std::optional<std::string> WhySkipped(const GemmFlags& f) {
  for (const std::string& name : {f.dtype_a, f.dtype_b, f.dtype_c}) {
    if (TypeNamed(name) == v1::DATA_TYPE_UNSPECIFIED) {
      return fmt::format("{} GEMMs cannot be tuned, only fp32, fp16 and bf16", name);
    }
  }
  if (TypeNamed(f.dtype_a) == TypeNamed(f.dtype_b)) return std::nullopt;
  return "A and B must have the same type, and dtype_a and dtype_b each default to fp16";
}

v1::Gemm MakeGemm(const GemmFlags& f) {
  v1::Gemm gemm;
  gemm.set_type(TypeNamed(f.dtype_a));
  gemm.set_output_type(TypeNamed(f.dtype_c));
  gemm.set_m(f.m);
  gemm.set_n(f.n);
  gemm.set_k(f.k);
  gemm.set_batch(1);
  gemm.mutable_a()->set_column_major(f.col_a);
  gemm.mutable_b()->set_column_major(f.col_b);
  gemm.mutable_d()->set_column_major(false);
  gemm.set_alpha(1);
  // tune_gemm's bias has M elements.
  if (f.bias_vector) gemm.set_bias(v1::Gemm::BIAS_ROWS);
  return gemm;
}

int64_t Whole(const Field& field, int64_t least = 1) {
  const auto number = ParseNumber<int64_t>(field.Text());
  if (!number || *number < least) {
    field.Fail("{} must be a whole number from {}, not \"{}\"", field.key(), least, field.Text());
  }
  return *number;
}

float Real(const Field& field) {
  const auto number = ParseNumber<float>(field.Text());
  if (!number) field.Fail("{} must be a number, not \"{}\"", field.key(), field.Text());
  return *number;
}

void CheckKeys(const Field& item) {
  // clang-format off
  std::vector<std::string_view> known = {
      "M", "N", "K", "rowMajorA", "rowMajorB", "dtype", "dtype_a", "dtype_b", "dtype_c", "batch",
      "lda", "ldb", "ldc", "stride_a", "stride_b", "stride_c", "alpha", "beta", "bias", "activation",
      "constant_b"};
  // The parameters of its own kernel, which tune_gemm adds to its output.
  constexpr std::string_view kIgnored[] = {
      "num_warps", "num_stages", "waves_per_eu", "matrix_instr_nonkdim", "kpack",
      "instruction_sched_variant", "schedule_hint"};
  // clang-format on
  const std::vector<Field> entries = item.Entries();
  for (const Field& entry : entries) {
    const std::string& key = entry.key();
    const bool is_constant = key.find('_') != std::string::npos &&
                             std::ranges::none_of(key, [](char c) { return c >= 'a' && c <= 'z'; });
    if (is_constant || std::ranges::count(kIgnored, key) > 0) known.emplace_back(key);
  }
  item.AllowKeys(known);
}

GemmFlags FlagsOfItem(const Field& item, GemmFlags flags) {
  flags.m = Whole(item.Get("M"));
  flags.n = Whole(item.Get("N"));
  flags.k = Whole(item.Get("K"));
  flags.col_a = item.Get("rowMajorA").Text() != "T";
  flags.col_b = item.Get("rowMajorB").Text() != "T";
  for (const auto& [key, type] :
       {std::pair("dtype_a", &flags.dtype_a), std::pair("dtype_b", &flags.dtype_b),
        std::pair("dtype_c", &flags.dtype_c)}) {
    const auto field = item.Find(item.Find(key) ? key : "dtype");
    if (field) *type = field->Blame([&] { return CheckedGemmType(field->Text()); });
  }
  return flags;
}

// The keys that tune_gemm does not have.
void Extend(v1::Gemm& gemm, const Field& item) {
  if (const auto field = item.Find("batch")) gemm.set_batch(Whole(*field));
  for (const auto& [name, matrix] :
       {std::pair('a', gemm.mutable_a()), std::pair('b', gemm.mutable_b()),
        std::pair('c', gemm.mutable_d())}) {
    if (const auto field = item.Find(fmt::format("ld{}", name))) matrix->set_leading(Whole(*field));
    if (const auto field = item.Find(fmt::format("stride_{}", name))) {
      matrix->set_batch_stride(Whole(*field, 0));
    }
  }
  if (const auto field = item.Find("alpha")) gemm.set_alpha(Real(*field));
  if (const auto field = item.Find("beta")) gemm.set_beta(Real(*field));
  if (const auto field = item.Find("bias")) {
    gemm.set_bias(field->Choose<v1::Gemm::Bias>({{"none", v1::Gemm::BIAS_NONE},
                                                 {"rows", v1::Gemm::BIAS_ROWS},
                                                 {"columns", v1::Gemm::BIAS_COLUMNS}}));
  }
  if (const auto field = item.Find("activation")) {
    gemm.set_activation(
        field->Choose<v1::Gemm::Activation>({{"none", v1::Gemm::ACTIVATION_NONE},
                                             {"relu", v1::Gemm::ACTIVATION_RELU},
                                             {"gelu", v1::Gemm::ACTIVATION_GELU},
                                             {"gelu_tanh", v1::Gemm::ACTIVATION_GELU_TANH},
                                             {"silu", v1::Gemm::ACTIVATION_SILU},
                                             {"relu6", v1::Gemm::ACTIVATION_RELU6}}));
  }
  if (const auto field = item.Find("constant_b")) {
    gemm.set_constant_b(field->Choose<bool>({{"true", true}, {"false", false}}));
  }
}

}  // namespace

std::string CheckedGemmType(std::string_view name) {
  const std::vector<std::string_view> known = {"fp32", "fp16", "bf16", "fp8",
                                               "bf8",  "int8", "int32"};
  if (std::ranges::count(known, name) == 0) {
    throw InputError("unknown type \"{}\"; {}", name, Suggest(name, known));
  }
  return std::string(name);
}

bool ResemblesGemmList(std::string_view text) {
  return text.find("rowMajor") != std::string_view::npos;
}

v1::JobSpec ParseGemmList(const std::string& text, const fs::path& path, const GemmFlags& flags) {
  v1::JobSpec spec;
  std::map<std::string, v1::Work*> distinct;
  for (const Field& item : Field::Parse(text, path).Items()) {
    CheckKeys(item);
    const GemmFlags own = FlagsOfItem(item, flags);
    v1::Gemm gemm = MakeGemm(own);
    Extend(gemm, item);
    if (const auto reason = WhySkipped(own)) {
      if (spec.skipped_size() == kMaxSkipped)
        item.Fail("more than {} lines cannot be tuned", kMaxSkipped);
      v1::Skipped& skipped = *spec.add_skipped();
      skipped.set_where(item.where());
      skipped.set_reason(*reason);
      continue;
    }
    v1::Work*& work = distinct[gemm.SerializeAsString()];
    if (work == nullptr) {
      work = spec.add_work();
      *work->mutable_gemm() = std::move(gemm);
      work->set_where(item.where());
    }
    work->set_weight(work->weight() + 1);
  }
  if (spec.work().empty() && spec.skipped().empty())
    throw InputError("{} lists no GEMM", path.string());
  if (spec.work().empty()) {
    throw InputError("{}: {}; nothing in this file can be tuned", spec.skipped(0).where(),
                     spec.skipped(0).reason());
  }
  return spec;
}

v1::JobSpec GemmOfFlags(const GemmFlags& flags) {
  if (flags.m == 0 || flags.n == 0 || flags.k == 0) {
    throw InputError("give an INPUT file, or a GEMM's sizes as -m, -n and -k");
  }
  if (const auto reason = WhySkipped(flags)) throw InputError("{}", *reason);
  v1::JobSpec spec;
  spec.set_name(fmt::format("{}x{}x{}", flags.m, flags.n, flags.k));
  v1::Work& work = *spec.add_work();
  *work.mutable_gemm() = MakeGemm(flags);
  work.set_where("the command line");
  return spec;
}

}  // namespace tuner
