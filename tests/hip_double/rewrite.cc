#include "tests/hip_double/rewrite.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <regex>

#include "tests/hip_double/host_object.h"

namespace hip_double {
namespace {

constexpr std::string_view kKernel = "__global__";
constexpr std::string_view kBounds = "__launch_bounds__";

// The index of the parenthesis that closes the one at `open`.
size_t Closing(const std::string& text, size_t open) {
  int depth = 0;
  for (size_t i = open; i < text.size(); ++i) {
    depth += (text[i] == '(') - (text[i] == ')');
    if (depth == 0) return i;
  }
  return text.size();
}

// Blanks the launch bounds in a function's `head`, and returns the expression for its threads.
std::string TakeBounds(std::string& head) {
  const size_t start = head.find(kBounds);
  if (start == std::string::npos) return "1024";
  const size_t open = head.find('(', start);
  const size_t end = std::min(Closing(head, open) + 1, head.size());
  std::string arguments = head.substr(open, end - open);
  std::ranges::replace(arguments, '\n', ' ');
  std::replace_if(
      &head[start], &head[end], [](char c) { return c != '\n'; }, ' ');
  return "hip_double::First" + arguments;
}

// Empty unless `head` declares a function with C linkage.
std::string NameInC(const std::string& head) {
  static const std::regex kDeclaration(R"(extern\s*"C"[^]*?\b(?!__attribute__)(\w+)\s*\()");
  std::smatch match;
  return std::regex_search(head, match, kDeclaration) ? match.str(1) : "";
}

// Returns the names of those with C linkage.
std::vector<std::string> RewriteKernels(std::string& text) {
  std::vector<std::string> names;
  for (size_t at = 0; (at = text.find(kKernel, at)) != std::string::npos;) {
    text.erase(at, kKernel.size());
    const size_t start = text.find_last_of(";{}", at) + 1;
    const size_t end = std::min(text.find_first_of(";{", at), text.size() - 1);
    std::string head = text.substr(start, end - start);
    const std::string bounds = TakeBounds(head);
    text.replace(start, head.size(), head);
    if (text[end] != '{') continue;
    text.insert(end + 1,
                fmt::format("__attribute__((used)) static char {}[{}];", kBoundsName, bounds));
    if (std::string name = NameInC(head); !name.empty()) names.push_back(std::move(name));
  }
  return names;
}

}  // namespace

std::string Declare(const std::string& expression) {
  return fmt::format(
      "__attribute__((used, section(\"{1}\"), aligned(8))) static const hip_double::Entry "
      "hip_double_entry_{2} = {{(const void*)&{0}, R\"({0})\", hip_double::Launcher<&{0}>::kCall, "
      "hip_double::Launcher<&{0}>::kBytes}};\n",
      expression, kEntrySection, std::hash<std::string>()(expression));
}

std::string Rewrite(const std::string& source, const std::vector<std::string>& declared) {
  static const std::regex kDynamic(R"(extern((\s+volatile)?)\s+__shared__([^;]*);)");
  std::string text =
      std::regex_replace(source, kDynamic, R"(extern$1 $3 asm("hip_double_dynamic_shared");)");
  boost::replace_all(text, "__shared__",
                     fmt::format("__attribute__((used, section(\"{}\"))) static", kSharedSection));
  // Unrolling changes no result, and is most of the time that a tiled kernel takes to compile.
  boost::replace_all(text, "#pragma unroll", "#pragma ignored");
  for (const std::string& name : RewriteKernels(text)) {
    if (std::ranges::count(declared, name) == 0) text += Declare(name);
  }
  return text;
}

}  // namespace hip_double
