#include "client/exports/header_modules.h"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "client/formats/text.h"
#include "common/base/error.h"
#include "common/device/translation_unit.h"

namespace tuner {
namespace {

constexpr int kMaxIncludeDepth = 16;

const std::string& Included(std::string_view quoted, const v1::SourceTree& tree,
                            const Blobs& sources) {
  const std::string_view path = Trim(quoted, "\"/");
  const auto file = std::ranges::find(tree.files(), path, &v1::SourceTree::File::path);
  if (file == tree.files().end() || !sources.contains(file->content())) {
    throw Error("the server sent no source for {}", path);
  }
  return sources.at(file->content());
}

}  // namespace

std::string HeaderModules::Add(const v1::Module& module) {
  const auto [entry, is_new] =
      names_.emplace(module.SerializeAsString(), fmt::format("module_{}", names_.size()));
  if (!is_new) return entry->second;
  options_.insert(module.source().options().begin(), module.source().options().end());

  std::set<std::string> macros;
  text_ += fmt::format("namespace {} {{\n", entry->second);
  Inline(TranslationUnit(module, "/", profile_).text(), module.source(), 0, macros);
  for (const std::string& macro : macros) text_ += fmt::format("#undef {}\n", macro);
  text_ += fmt::format("}}  // namespace {}\n\n", entry->second);
  macros_.merge(macros);
  return entry->second;
}

// Conditions are left to the user's compiler, so a file is there wherever it might be included.
void HeaderModules::Inline(std::string_view text, const v1::SourceTree& tree, int depth,
                           std::set<std::string>& macros) {
  if (depth > kMaxIncludeDepth) throw Error("the includes of {} nest too deeply", tree.main());
  for (const std::string_view line : Lines(text)) {
    const std::vector<std::string_view> words = Words(line);
    if (words.empty() || words[0].starts_with("//") || words[0] == "#line") continue;
    if (words[0] == "#include") {
      Inline(Included(words.at(1), tree, sources_), tree, depth + 1, macros);
      continue;
    }
    if (words[0] == "#define" || words[0] == "#undef") {
      macros.emplace(words.at(1).substr(0, words[1].find('(')));
    }
    // With C linkage, the modules' kernels of one name would be one function.
    text_ +=
        boost::replace_all_copy(std::string(line), "extern \"C\" __global__", "static __global__");
    text_ += '\n';
  }
}

std::string HeaderModules::Text() const {
  std::string text;
  for (const std::string& macro : macros_) {
    text += fmt::format("#pragma push_macro(\"{0}\")\n#undef {0}\n", macro);
  }
  text += "\n" + text_;
  for (const std::string& macro : macros_)
    text += fmt::format("#pragma pop_macro(\"{}\")\n", macro);
  return text;
}

}  // namespace tuner
