#include "client/formats/kernel_signature.h"

#include <algorithm>
#include <cctype>
#include <span>

namespace tuner {
namespace {

using Tokens = std::span<const std::string_view>;

bool IsWordLetter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

bool IsName(std::string_view token) {
  return IsWordLetter(token[0]) && std::isdigit(static_cast<unsigned char>(token[0])) == 0;
}

bool IsAmong(std::string_view token, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, token) != words.end();
}

// Of a string or a character. A lone mark, as in 1'000 or an #error's text, is only itself.
size_t QuotedLength(std::string_view text) {
  for (size_t at = 1; at < text.size() && text[at] != '\n'; at += text[at] == '\\' ? 2 : 1) {
    if (text[at] == text[0]) return at + 1;
  }
  return 1;
}

// Words and single marks, without comments and strings. A directive ends with the token "\n".
std::vector<std::string_view> Tokenize(std::string_view text) {
  std::vector<std::string_view> tokens;
  bool in_directive = false;
  const auto after = [&](std::string_view end, size_t from) {
    return std::min(text.find(end, from), text.size() - end.size()) + end.size();
  };
  while (!text.empty()) {
    size_t length = 1;
    if (text.starts_with("//")) {
      length = std::min(text.find('\n'), text.size());
    } else if (text.starts_with("/*")) {
      length = after("*/", 2);
    } else if (text.starts_with('"') || text.starts_with('\'')) {
      length = QuotedLength(text);
    } else if (text.starts_with('\\')) {
      length = text.starts_with("\\\r\n") ? 3 : std::min<size_t>(2, text.size());
    } else if (text[0] == '\n' ? in_directive : text[0] > ' ') {
      if (IsWordLetter(text[0]))
        length = std::ranges::find_if_not(text, IsWordLetter) - text.begin();
      tokens.push_back(text.substr(0, length));
      in_directive = text[0] == '#' || (in_directive && text[0] != '\n');
    }
    text.remove_prefix(length);
  }
  return tokens;
}

// Those inside the bracket that `tokens` begins with.
Tokens Inside(Tokens tokens, std::string_view close) {
  int depth = 0;
  for (size_t at = 0; at < tokens.size(); ++at) {
    depth += (tokens[at] == tokens[0] ? 1 : 0) - (tokens[at] == close ? 1 : 0);
    if (depth == 0) return tokens.subspan(1, at - 1);
  }
  return {};
}

Declaration Declare(Tokens tokens) {
  Declaration declaration;
  const size_t equals = std::ranges::find(tokens, "=") - tokens.begin();
  for (size_t at = equals + 1; at < tokens.size(); ++at) declaration.initial += tokens[at];
  const size_t bracket = std::ranges::find(tokens, "[") - tokens.begin();
  declaration.is_pointer = bracket < equals;
  for (const std::string_view token : tokens.first(std::min(equals, bracket))) {
    declaration.is_const |=
        !declaration.is_pointer && IsAmong(token, {"const", "__constant", "constant"});
    declaration.is_local |= IsAmong(token, {"__local", "local"});
    declaration.is_pointer |= token == "*";
    if (!IsName(token) || IsAmong(token, {"const", "volatile", "struct", "std", "restrict",
                                          "__restrict", "__restrict__", "global", "__global",
                                          "local", "__local", "constant", "__constant"})) {
      continue;
    }
    if (!declaration.name.empty()) {
      declaration.type += (declaration.type.empty() ? "" : " ") + declaration.name;
    }
    declaration.name = token;
  }
  return declaration;
}

// Parameters, or members with their semicolons.
std::vector<Declaration> DeclareAll(Tokens tokens) {
  std::vector<Declaration> all;
  int depth = 0;
  size_t start = 0;
  for (size_t at = 0; at <= tokens.size(); ++at) {
    if (at < tokens.size()) {
      depth +=
          (IsAmong(tokens[at], {"(", "<"}) ? 1 : 0) - (IsAmong(tokens[at], {")", ">"}) ? 1 : 0);
      if (depth > 0 || !IsAmong(tokens[at], {",", ";"})) continue;
    }
    Declaration declaration = Declare(tokens.subspan(start, at - start));
    start = at + 1;
    // As the b of "int a, b;".
    if (declaration.type.empty() && !all.empty()) declaration.type = all.back().type;
    if (!declaration.name.empty() && !declaration.type.empty())
      all.push_back(std::move(declaration));
  }
  return all;
}

std::vector<Declaration> TemplateAt(Tokens tokens) {
  if (tokens.size() < 2 || tokens[0] != "template" || tokens[1] != "<") return {};
  return DeclareAll(Inside(tokens.subspan(1), ">"));
}

// `tokens` follow the mark of a kernel.
Signature KernelAt(Tokens tokens) {
  for (size_t at = 1; at < tokens.size(); ++at) {
    if (tokens[at] != "(") continue;
    const Tokens inside = Inside(tokens.subspan(at), ")");
    if (!IsAmong(tokens[at - 1], {"__launch_bounds__", "__attribute__", "__cluster_dims__"})) {
      return {.name = std::string(tokens[at - 1]), .parameters = DeclareAll(inside)};
    }
    at += inside.size() + 1;
  }
  return {};
}

bool LooksLikeMacro(std::string_view token) {
  const auto is_lower = [](unsigned char letter) { return std::islower(letter) != 0; };
  const bool is_builtin = std::ranges::any_of(
      std::initializer_list<std::string_view>{"_", "CLK_", "CUDA", "HIP_", "FLT_", "DBL_", "INT",
                                              "UINT", "M_"},
      [&](std::string_view start) { return token.starts_with(start); });
  return token.starts_with("block_size_") || token.starts_with("tile_size") ||
         (IsName(token) && token.size() > 1 && std::ranges::none_of(token, is_lower) &&
          !is_builtin &&
          !IsAmong(token,
                   {"NULL", "INFINITY", "NAN", "OPENCL", "EXTENSION", "MAXFLOAT", "NDEBUG"}));
}

std::map<std::string, std::string> OpenMacros(Tokens tokens) {
  std::map<std::string, std::string> open;
  std::set<std::string_view> declared = {"defined", "true", "false"};
  std::set<std::string_view> guarded;
  // Such as "if" or "define", or empty in plain code.
  std::string_view directive;
  for (size_t at = 1; at < tokens.size(); ++at) {
    const std::string_view token = tokens[at];
    const std::string_view before = tokens[at - 1];
    const Tokens rest = tokens.subspan(at + 1);
    if (token == "\n" || (before == "#" && directive.empty())) {
      directive = token == "\n" ? "" : token;
      continue;
    }
    // Any value would switch these on, even 0.
    const bool is_switch = IsAmong(before, {"ifdef", "defined"}) ||
                           (before == "(" && at > 1 && tokens[at - 2] == "defined");
    const bool is_code =
        IsAmong(directive, {"", "if", "elif", "ifndef", "define"}) || before == "unroll";
    if (!IsName(token) || is_switch || !is_code) continue;
    const bool must_be_macro =
        (IsAmong(directive, {"if", "elif"}) && std::islower(token[0]) != 0) ||
        (before == "unroll" && token.starts_with("loop_unroll_factor"));
    if (before == "ifndef") {
      guarded.insert(token);
    } else if (before == "define" && guarded.contains(token) && rest.size() > 1 &&
               rest[1] == "\n") {
      open[std::string(token)] = rest[0];
    } else if (before == "define" || (directive.empty() && IsName(before) &&
                                      !IsAmong(before, {"return", "else", "case"}))) {
      declared.insert(token);
    } else if ((must_be_macro || LooksLikeMacro(token)) && before != ".") {
      open.emplace(token, "");
    }
  }
  std::erase_if(open, [&](const auto& macro) {
    return macro.second.empty() && declared.contains(macro.first);
  });
  return open;
}

// Whether a line includes one of C++'s own headers, which alone have no extension. The worker has
// stand-ins for those that wrap C's.
bool IncludesStandardLibrary(Tokens tokens) {
  for (size_t at = 3; at < tokens.size(); ++at) {
    if (tokens[at - 3] == "include" && tokens[at - 2] == "<" && tokens[at] == ">" &&
        !IsAmong(tokens[at - 1], {"cstdint", "cstddef", "cmath", "cfloat", "climits", "cassert",
                                  "cstdio", "cstdlib"})) {
      return true;
    }
  }
  return false;
}

}  // namespace

Outline ReadOutline(std::string_view source) {
  const std::vector<std::string_view> all = Tokenize(source);
  Outline outline{.open_macros = OpenMacros(all),
                  .needs_standard_library = IncludesStandardLibrary(all)};
  // What each open brace adds to a name.
  std::vector<std::string> scopes = {""};
  std::vector<Declaration> template_parameters;
  for (size_t at = 0; at + 2 < all.size(); ++at) {
    const Tokens here = Tokens(all).subspan(at);
    if (here[0] == "template") template_parameters = TemplateAt(here);
    if (IsAmong(here[0], {";", "{"})) template_parameters.clear();
    if (here[0] == "{") {
      const bool is_namespace = at > 1 && all[at - 2] == "namespace";
      scopes.push_back(scopes.back() + (is_namespace ? std::string(all[at - 1]) + "::" : ""));
    }
    if (here[0] == "}" && scopes.size() > 1) scopes.pop_back();
    if (here[0] == "struct" && (here[1] == "{" || here[2] == "{")) {
      const Tokens body = here.subspan(here[1] == "{" ? 1 : 2);
      const Tokens inside = Inside(body, "}");
      const bool is_typedef = at > 0 && all[at - 1] == "typedef" && inside.size() + 2 < body.size();
      outline.structs[std::string(is_typedef ? body[inside.size() + 2] : here[1])] =
          DeclareAll(inside);
    }
    if (here[0] == "__global__" || here[0] == "__kernel" ||
        (here[0] == "kernel" && here[1] == "void")) {
      Signature kernel = KernelAt(here.subspan(1));
      if (kernel.name.empty()) continue;
      kernel.name.insert(0, scopes.back());
      kernel.template_parameters = template_parameters;
      kernel.is_opencl = here[0] != "__global__";
      if (std::ranges::count(outline.kernels, kernel.name, &Signature::name) == 0) {
        outline.kernels.push_back(std::move(kernel));
      }
    }
  }
  // In `float* OUT`, no name comes before the one that is declared.
  const auto forget = [&](const std::vector<Declaration>& declarations) {
    for (const Declaration& each : declarations) outline.open_macros.erase(each.name);
  };
  for (const Signature& kernel : outline.kernels) forget(kernel.parameters);
  for (const auto& [name, members] : outline.structs) forget(members);
  return outline;
}

std::set<std::string> TemplateParameters(std::string_view source) {
  const std::vector<std::string_view> tokens = Tokenize(source);
  std::set<std::string> names;
  for (size_t at = 0; at < tokens.size(); ++at) {
    for (Declaration& parameter : TemplateAt(Tokens(tokens).subspan(at))) {
      names.insert(std::move(parameter.name));
    }
  }
  return names;
}

std::vector<std::string_view> Identifiers(std::string_view source) {
  std::vector<std::string_view> tokens = Tokenize(source);
  std::erase_if(tokens, [](std::string_view token) { return !IsName(token); });
  return tokens;
}

}  // namespace tuner
