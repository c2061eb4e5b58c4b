#include "client/formats/blas_line.h"

#include <algorithm>
#include <vector>

#include "client/formats/blas_settings.h"
#include "client/formats/text.h"
#include "common/base/error.h"

namespace tuner {
namespace {

// A negative number is a value.
bool IsFlag(std::string_view word) {
  return word.size() > 1 && word[0] == '-' && (word[1] == '-' || word[1] >= 'a');
}

// Words without their quotes, up to whatever ends a command in a script.
std::vector<std::string_view> CommandWords(std::string_view text) {
  const auto is_gap = [](char c) {
    return c <= ' ' || c == '=' || c == '"' || c == '\'' || c == '`' || c == ',' || c == ';';
  };
  std::vector<std::string_view> words;
  words.reserve(80);
  for (const char* at = text.begin();
       (at = std::find_if_not(at, text.end(), is_gap)) != text.end();) {
    const std::string_view word(at, std::find_if(at, text.end(), is_gap));
    if (std::string_view("#|&>}").find(word[0]) != std::string_view::npos ||
        word.starts_with("2>")) {
      break;
    }
    words.push_back(word);
    at = word.end();
  }
  return words;
}

// What each function's line ends with, as rocBLAS writes it.
std::string_view LastOfRocblas(std::string_view function) {
  if (function.ends_with("_ex")) return "compute_type";
  return function.find("batched") != std::string_view::npos ? "batch_count" : "ldc";
}

void RequireHipblasltEnd(const BlasSettings& settings) {
  // The library's own lines start with --api_method. People leave out what has a default.
  const bool typed = settings.Has("precision") ||
                     (settings.Has("a_type") && settings.Has("b_type") && settings.Has("d_type"));
  if (!settings.Has("compute_type") && (settings.Has("api_method") || !typed)) {
    throw InputError("the line is cut short before its --compute_type");
  }
}

// Releases that write "--activation_type none" write the flag on every line.
void SetForms(const BlasSettings& settings, LoggedCall& logged) {
  if (!settings.Has("scale_type") || !settings.Has("stride_a")) return;
  const std::string form = settings.Has("scalea") ? "scaled" : "plain";
  if (!settings.Has("activation_type")) logged.form_if_cut = form;
  if (settings.Text("activation_type") == "none") logged.form = form + " activation";
}

}  // namespace

LoggedCall ReadBenchCommand(std::string_view text, bool ended) {
  const std::vector<std::string_view> words = CommandWords(text);
  BlasSettings settings(words.at(0).starts_with("rocblas") ? kRocblas : kHipblaslt);
  std::string_view last;
  for (size_t at = 1; at < words.size(); ++at) {
    if (!IsFlag(words[at])) throw InputError("other text, \"{}\", breaks into the line", words[at]);
    last = Trim(words[at], "-");
    const bool has_value = at + 1 < words.size() && !IsFlag(words[at + 1]);
    settings.Set(last, has_value ? words[++at] : "");
  }
  if (!settings.IsGemm()) return settings.Read();

  if (settings.library() == kHipblaslt) {
    RequireHipblasltEnd(settings);
  } else if (const auto end = LastOfRocblas(settings.Text("function")); !settings.Has(end)) {
    throw InputError("the line is cut short before its --{}", end);
  }
  LoggedCall logged = settings.Read();
  if (!ended &&
      (last == "batch_count" || (last == "ldc" && logged.call.c.leading != logged.call.m))) {
    throw InputError("no line feed follows --{}, so its number may be cut short", last);
  }
  SetForms(settings, logged);
  return logged;
}

LoggedCall ReadProfileEntry(std::string_view text) {
  const size_t end = text.find('}');
  if (end == std::string_view::npos) throw InputError("the line is cut short before its }}");
  text = text.substr(1, end - 1);
  BlasSettings settings(text.find("rocblas_function") != std::string_view::npos ? kRocblas
                                                                                : kHipblaslt);
  constexpr std::string_view kPadding = " \t\"'";
  while (!text.empty()) {
    const std::string_view field = text.substr(0, text.find(','));
    text.remove_prefix(std::min(field.size() + 1, text.size()));
    const size_t colon = field.find(':');
    if (colon == std::string_view::npos) {
      throw InputError("other text, \"{}\", breaks into the line", Trim(field));
    }
    const std::string_view value = Trim(field.substr(colon + 1), kPadding);
    if (!value.empty()) settings.Set(Trim(field.substr(0, colon), kPadding), value);
  }
  return settings.Read();
}

}  // namespace tuner
