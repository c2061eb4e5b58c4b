#include "client/formats/yaml.h"

#include <yaml-cpp/eventhandler.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <set>
#include <sstream>

#include "client/formats/text.h"

namespace tuner {
namespace {

constexpr std::string_view kQuoteIt =
    "inside [ ] or { }, put quotes around a value that has commas or brackets";

bool IsFlow(const YAML::Node& node) { return node.Style() == YAML::EmitterStyle::Flow; }
bool IsUnquoted(const YAML::Node& node) { return node.IsScalar() && node.Tag() == "?"; }

class Discard : public YAML::EventHandler {
  using Mark = const YAML::Mark&;
  using Text = const std::string&;
  void OnDocumentStart(Mark) override {}
  void OnDocumentEnd() override {}
  void OnNull(Mark, YAML::anchor_t) override {}
  void OnAlias(Mark, YAML::anchor_t) override {}
  void OnScalar(Mark, Text, YAML::anchor_t, Text) override {}
  void OnSequenceStart(Mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(Mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnMapEnd() override {}
};

// YAML::Load ignores what follows the first document, and LoadAll never ends on a stray comma.
bool HasMoreThanOneDocument(const std::string& text) {
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  Discard handler;
  parser.HandleNextDocument(handler);
  return static_cast<bool>(parser);
}

// The parser's own messages name its states, and not the slips that lead to them.
std::string Remedy(const YAML::Exception& error, const std::string& text) {
  if (error.msg.find("flow") != std::string::npos) {
    return fmt::format("; close each bracket, and {}", kQuoteIt);
  }
  if (text.find("\n\t") != std::string::npos) return "; indent with spaces, not tabs";
  if (text.find("\u00a0") != std::string::npos) return "; the file has no-break spaces (U+00A0)";
  return "";
}

}  // namespace

Field Field::Parse(const std::string& text, const fs::path& path) {
  try {
    if (HasMoreThanOneDocument(text)) {
      throw InputError("{}: text follows the end of the job; a file holds one", path.string());
    }
    return {YAML::Load(text), path, "job", 1};
  } catch (const YAML::Exception& error) {
    throw InputError("{}: not valid YAML: {}{}", Where(path, error.mark.line + 1), error.msg,
                     Remedy(error, text));
  }
}

std::string Field::where() const { return Where(path_, line_); }

Field Field::Child(const YAML::Node& node, std::string key, const YAML::Mark& mark) const {
  Field child(node, path_, std::move(key), mark.line + 1);
  if (IsFlow(node_) && IsUnquoted(node) &&
      std::ranges::count(node.Scalar(), '(') > std::ranges::count(node.Scalar(), ')')) {
    child.Fail("\"{}\" ends before its bracket closes; {}", node.Scalar(), kQuoteIt);
  }
  if (node.Tag().starts_with('!') && node.Tag() != "!") {
    child.Fail("YAML takes \"{}\" for a tag; put the value in quotes", node.Tag());
  }
  return child;
}

std::vector<Field> Field::Entries() const {
  if (!IsMap()) Fail("\"{}\" must be a map, as in {{key: value}}", key_);
  std::vector<Field> entries;
  std::set<std::string> seen;
  for (const auto& entry : node_) {
    entries.push_back(Child(entry.second, ValidUtf8(entry.first.Scalar()), entry.first.Mark()));
    const Field& added = entries.back();
    if (!seen.insert(added.key_).second) added.Fail("\"{}\" is given twice", added.key_);
  }
  return entries;
}

void Field::AllowKeys(const std::vector<std::string_view>& known) const {
  for (const Field& entry : Entries()) {
    if (std::ranges::find(known, entry.key_) != known.end()) continue;
    // What follows a comma in "{name: sum<float, 4>}" is a key without a value.
    if (IsFlow(node_) && entry.node_.IsNull()) {
      entry.Fail("unknown key \"{}\"; a key needs a colon and a space after it, and {}", entry.key_,
                 kQuoteIt);
    }
    entry.Fail("unknown key \"{}\"; {}", entry.key_, Suggest(entry.key_, known));
  }
}

std::optional<Field> Field::Find(std::string_view key) const {
  for (const Field& entry : Entries()) {
    if (entry.key_ == key && !entry.node_.IsNull()) return entry;
  }
  return std::nullopt;
}

Field Field::Get(std::string_view key) const {
  const std::optional<Field> found = Find(key);
  if (!found) Fail("\"{}\" is missing", key);
  return *found;
}

std::vector<Field> Field::Items() const {
  if (!IsList()) return {*this};
  std::vector<Field> items;
  for (const auto& item : node_) items.push_back(Child(item, key_, item.Mark()));
  return items;
}

std::string Field::Text() const {
  if (IsMap() || IsList()) {
    Fail("expected one value for \"{}\", not a {}", key_, IsMap() ? "map" : "list");
  }
  if (node_.IsNull()) Fail("\"{}\" lacks a value", key_);
  return ValidUtf8(node_.Scalar());
}

v1::Scalar Field::Scalar() const {
  if (IsUnquoted(node_)) return ParseScalar(Text());
  v1::Scalar scalar;
  scalar.set_text(Text());
  return scalar;
}

v1::Formula Field::Formula() const {
  const v1::Scalar scalar = Scalar();
  std::string text(Trim(Text(), " \t\n"));
  if (text.empty()) Fail("\"{}\" lacks a value", key_);
  // Python spells YAML's true, false, .inf and .nan differently.
  if (scalar.has_integer()) text = std::to_string(scalar.integer());
  if (text == ".inf" || text == "-.inf" || text == ".nan") std::erase(text, '.');
  v1::Formula formula;
  formula.set_text(text);
  formula.set_where(where());
  return formula;
}

fs::path Field::Path() const { return folder() / Text(); }

size_t Field::IndexAmong(const std::vector<std::string_view>& names) const {
  const std::string text = Text();
  const auto found = std::ranges::find_if(
      names, [&](std::string_view name) { return boost::iequals(name, text); });
  if (found == names.end()) Fail("unknown {} \"{}\"; {}", key_, text, Suggest(text, names));
  return found - names.begin();
}

}  // namespace tuner
