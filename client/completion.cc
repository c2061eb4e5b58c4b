#include "client/completion.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "client/formats/text.h"

namespace tuner {
namespace {

// For the words of a command so far, such as "" or "cluster init", the words that may follow.
std::map<std::string, std::set<std::string>> Continuations(const Commands& commands) {
  std::map<std::string, std::set<std::string>> next;
  for (const Command& command : commands) {
    std::string path;
    for (const std::string_view word : Words(command.name)) {
      next[path].emplace(word);
      path += fmt::format("{}{}", path.empty() ? "" : " ", word);
    }
    next[path].insert("--help");
    for (Flag flag : command.flags) {
      std::ranges::replace(flag.name, ',', ' ');
      for (const std::string_view name : Words(flag.name)) {
        if (name.starts_with("--")) next[path].emplace(name);
      }
    }
  }
  return next;
}

}  // namespace

std::string BashCompletion(const Commands& commands) {
  std::string cases;
  const auto next = Continuations(commands);
  // A longer path must be matched before its start.
  for (auto entry = next.rbegin(); entry != next.rend(); ++entry) {
    cases += fmt::format("    '{}{}'*) known='{}' ;;\n", entry->first,
                         entry->first.empty() ? "" : " ", fmt::join(entry->second, " "));
  }
  return fmt::format(R"(_tunectl() {{
  local known current=${{COMP_WORDS[COMP_CWORD]}}
  case "${{COMP_WORDS[*]:1:$((COMP_CWORD - 1))}} " in
{}  esac
  if [[ $current == -* || $known != -* ]]; then
    COMPREPLY=($(compgen -W "$known" -- "$current"))
  fi
}}
complete -o default -F _tunectl tunectl
)",
                     cases);
}

std::string ZshCompletion(const Commands& commands) {
  return "autoload -U +X bashcompinit && bashcompinit\n" + BashCompletion(commands);
}

std::string FishCompletion(const Commands& commands) {
  std::string text;
  for (const auto& [path, words] : Continuations(commands)) {
    const std::string condition =
        path.empty()
            ? "__fish_use_subcommand"
            : "__fish_seen_subcommand_from " +
                  fmt::to_string(fmt::join(Words(path), "; and __fish_seen_subcommand_from "));
    for (const std::string& word : words) {
      text += fmt::format("complete -c tunectl -n '{}' {}\n", condition,
                          word.starts_with("--") ? "-l " + word.substr(2) : "-f -a " + word);
    }
  }
  return text;
}

}  // namespace tuner
