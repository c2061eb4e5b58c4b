#pragma once

#include <yaml-cpp/yaml.h>

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/base/error.h"
#include "common/base/files.h"
#include "tuner/v1/job.pb.h"

namespace tuner {

// A value in a YAML or JSON file, which knows its key and its line. Asking for a shape that it does
// not have throws an InputError that names both.
class Field {
 public:
  static Field Parse(const std::string& text, const fs::path& path);

  const std::string& key() const { return key_; }
  std::string where() const;
  bool IsMap() const { return node_.IsMap(); }
  bool IsList() const { return node_.IsSequence(); }

  template <typename... Args>
  [[noreturn]] void Fail(fmt::format_string<Args...> format, Args&&... args) const {
    throw InputError("{}: {}", where(), fmt::format(format, std::forward<Args>(args)...));
  }
  // Calls `function`, and puts this field's place before any InputError from it.
  template <typename Function>
  auto Blame(Function function) const {
    try {
      return function();
    } catch (const InputError& error) {
      Fail("{}", error.what());
    }
  }

  // A map's values in the file's order. Refuses a repeated key.
  std::vector<Field> Entries() const;
  // Refuses a map that has any other key.
  void AllowKeys(const std::vector<std::string_view>& known) const;
  // A key with no value counts as absent.
  std::optional<Field> Find(std::string_view key) const;
  Field Get(std::string_view key) const;

  // A lone value counts as a list of one.
  std::vector<Field> Items() const;

  std::string Text() const;
  // Quotes make text of what would be a number.
  v1::Scalar Scalar() const;
  v1::Formula Formula() const;
  // Relative to the file's folder.
  fs::path Path() const;
  fs::path folder() const { return path_.parent_path(); }

  // The value that `choices` pairs with this field's text, in any letter case.
  template <typename T>
  T Choose(const std::vector<std::pair<std::string_view, T>>& choices) const {
    std::vector<std::string_view> names;
    names.reserve(choices.size());
    for (const auto& choice : choices) names.push_back(choice.first);
    return choices[IndexAmong(names)].second;
  }

  Field(const Field&) = default;
  // Assigning a YAML::Node would overwrite the value in the document.
  Field& operator=(const Field&) = delete;

 private:
  Field(const YAML::Node& node, fs::path path, std::string key, int line)
      : node_(node), path_(std::move(path)), key_(std::move(key)), line_(line) {}

  Field Child(const YAML::Node& node, std::string key, const YAML::Mark& mark) const;
  size_t IndexAmong(const std::vector<std::string_view>& names) const;

  YAML::Node node_;
  fs::path path_;
  std::string key_;
  int line_;
};

}  // namespace tuner
