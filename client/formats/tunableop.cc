#include "client/formats/tunableop.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <vector>

#include "client/formats/text.h"
#include "common/base/error.h"

namespace tuner {
namespace {

constexpr std::pair<std::string_view, v1::DataType> kTypes[] = {
    {"float", v1::DATA_TYPE_F32},
    {"Half", v1::DATA_TYPE_F16},
    {"BFloat16", v1::DATA_TYPE_BF16},
    {"Float8_e4m3fn", v1::DATA_TYPE_F8_E4M3},
    {"Float8_e5m2", v1::DATA_TYPE_F8_E5M2},
    {"Float8_e4m3fnuz", v1::DATA_TYPE_F8_E4M3_FNUZ},
    {"Float8_e5m2fnuz", v1::DATA_TYPE_F8_E5M2_FNUZ}};

std::string_view TypeName(v1::DataType type) {
  for (const auto& [name, known] : kTypes) {
    if (known == type) return name;
  }
  return "";
}

// Takes text apart from its front.
class Parts {
 public:
  Parts(std::string_view text, std::string_view separators)
      : rest_(text), separators_(separators) {}

  bool empty() const { return rest_.empty(); }

  std::string_view Next() {
    const std::string_view part = rest_.substr(0, rest_.find_first_of(separators_));
    rest_.remove_prefix(std::min(part.size() + 1, rest_.size()));
    return Trim(part, " \"'");
  }

  bool Skip(std::string_view word) {
    Parts ahead = *this;
    if (ahead.Next() != word) return false;
    *this = ahead;
    return true;
  }

  int64_t Number() {
    const std::string_view part = Next();
    if (const auto number = ParseNumber<int64_t>(part)) return *number;
    if (part.empty()) throw InputError("the row is cut short");
    throw InputError("other text, \"{}\", breaks into the row", part);
  }

  v1::DataType Type(LoggedCall& logged) {
    std::string name(Next());
    if (name == "float8") name += fmt::format("_{}", Next());
    if (name == "tf32") {
      logged.call.tf32 = true;
      return v1::DATA_TYPE_F32;
    }
    for (const auto& [known, type] : kTypes) {
      if (boost::iequals(known, name)) return type;
    }
    if (name.empty()) throw InputError("the row is cut short");
    logged.untunable = fmt::format("the type \"{}\" cannot be tuned", name);
    return v1::DATA_TYPE_UNSPECIFIED;
  }

 private:
  std::string_view rest_;
  std::string_view separators_;
};

// A spreadsheet may have saved the file with another separator.
Parts Cells(std::string_view text) { return {text, ",;\t"}; }

void ReadScales(Parts& parameters, LoggedCall& logged) {
  logged.call.scaling = v1::Gemm::SCALING_TENSOR;
  if (!parameters.Skip("rw")) return;
  logged.form += " rw";
  if (parameters.Number() != 0) logged.call.scaling = v1::Gemm::SCALING_VECTOR;
  if (!parameters.Skip("bias")) return;
  logged.form += " bias";
  if (!parameters.Skip("none")) logged.call.bias = parameters.Type(logged);
}

}  // namespace

LoggedCall ReadTunableOpRow(std::string_view text) {
  Parts cells = Cells(text);
  Parts name(cells.Next(), "_");
  Parts parameters(cells.Next(), "_");
  const bool has_solution = !cells.Next().empty();
  if (parameters.empty()) throw InputError("the row is cut short");

  LoggedCall logged{.form = "row"};
  BlasCall& call = logged.call;
  const std::string_view op = name.Next();
  const bool scaled = op == "scaledgemmtunableop";
  call.a.type = name.Type(logged);
  call.b.type = scaled ? name.Type(logged) : call.a.type;
  call.c.type = call.d.type = scaled ? name.Type(logged) : call.a.type;
  if (op == "gemmandbiastunableop") call.bias = call.d.type;

  const std::string_view layout = parameters.Next();
  if (layout.size() != 2 || layout.find_first_not_of("nt") != std::string_view::npos ||
      (name.Next() != layout && logged.untunable.empty())) {
    throw InputError("the row's two layouts differ, so it is cut short or mixed with another");
  }
  call.a.transposed = layout[0] == 't';
  call.b.transposed = layout[1] == 't';
  for (int64_t* size : {&call.m, &call.n, &call.k}) *size = parameters.Number();
  if (op == "gemmstridedbatchedtunableop") {
    if (!parameters.Skip("b")) throw InputError("the row is cut short before its batch");
    call.batch = parameters.Number();
  }
  const bool has_leading = parameters.Skip("ld");
  if (has_leading) {
    logged.form += " ld";
    for (auto* matrix : {&call.a, &call.b, &call.c}) matrix->leading = parameters.Number();
  }
  if (scaled) ReadScales(parameters, logged);
  if (!parameters.empty()) {
    throw InputError("other text, \"{}\", breaks into the row", parameters.Next());
  }
  if (!has_solution && (scaled || !has_leading)) logged.form_if_cut = logged.form;
  call.Complete();
  return logged;
}

std::string_view RowSpelling(std::string_view text) {
  return text.find("_ld_") == std::string_view::npos ? kRowsWithoutLeading : kRowsWithLeading;
}

std::string_view SolutionSpelling(std::string_view text) {
  constexpr std::string_view kPrefix = "gemm_hipblaslt_";
  const size_t at = text.find(kPrefix);
  if (at == std::string_view::npos) return "";
  return text.find_first_of("nt", at + kPrefix.size()) == at + kPrefix.size()
             ? kSolutionsWithLayout
             : kSolutionsWithoutLayout;
}

std::optional<std::string> ReadValidator(std::string_view text) {
  Parts cells = Cells(text);
  if (!boost::iequals(cells.Next(), "validator")) return std::nullopt;
  const std::string key = boost::to_upper_copy(std::string(cells.Next()));
  const std::string_view value = cells.Next();
  if (key.empty() || value.empty()) return std::nullopt;
  return ValidUtf8(fmt::format("{},{}", key, value));
}

std::optional<std::string> TunableOpKey(const BlasCall& call, bool with_leading) {
  const bool scaled = call.scaling != v1::Gemm::SCALING_NONE;
  const bool one_type = call.a.type == call.b.type && call.a.type == call.d.type &&
                        call.bias.value_or(call.d.type) == call.d.type;
  if ((!scaled && !one_type) || (call.batch > 1 && (scaled || call.bias))) return std::nullopt;
  if (call.activation != v1::Gemm::ACTIVATION_NONE && (scaled || !call.bias)) return std::nullopt;

  const std::string layout = {call.a.transposed ? 't' : 'n', call.b.transposed ? 't' : 'n'};
  std::string key = scaled ? fmt::format("ScaledGemmTunableOp_{}_{}_{}", TypeName(call.a.type),
                                         TypeName(call.b.type), TypeName(call.d.type))
                           : fmt::format("Gemm{}TunableOp_{}",
                                         call.bias        ? "AndBias"
                                         : call.batch > 1 ? "StridedBatched"
                                                          : "",
                                         call.tf32 ? "tf32" : TypeName(call.a.type));
  key +=
      fmt::format("_{},{}_{}_{}_{}", boost::to_upper_copy(layout), layout, call.m, call.n, call.k);
  if (call.batch > 1) key += fmt::format("_B_{}", call.batch);
  if (!with_leading) return key;
  key += fmt::format("_ld_{}_{}_{}", *call.a.leading, *call.b.leading, *call.d.leading);
  if (!scaled) return key;
  // A bias is named as a ScalarType, where fp32 has a capital.
  const std::string_view bias = !call.bias                       ? "None"
                                : call.bias == v1::DATA_TYPE_F32 ? "Float"
                                                                 : TypeName(*call.bias);
  return key + fmt::format("_rw_{:d}_bias_{}", call.scaling == v1::Gemm::SCALING_VECTOR, bias);
}

}  // namespace tuner
