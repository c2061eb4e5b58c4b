// tunectl's commands as data, from which main.cc makes the parser and the shells' completions.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "client/options.h"

namespace tuner {

inline constexpr int kExitSuccess = 0;
inline constexpr int kExitFailure = 1;
inline constexpr int kExitBadInput = 2;

struct Flag {
  // "--trials", or "INPUT" for one that is known by its place. Commas part several names.
  std::string name;
  // Empty for a switch, whose `store` is given an empty text.
  std::string value_name;
  std::string help;
  // Throws InputError, which is shown after the flag's name.
  std::function<void(const std::string& text)> store;
  bool required = false;
  bool repeated = false;
  std::string group = "Options";
};
using Flags = std::vector<Flag>;

inline Flags operator+(Flags flags, const Flags& more) {
  flags.insert(flags.end(), more.begin(), more.end());
  return flags;
}

// Stores for a Flag: the text itself, one more item, or that the switch was given.
auto Into(auto& field) {
  return [&field](const std::string& text) { field = text; };
}
auto Onto(auto& list) {
  return [&list](const std::string& text) { list.emplace_back(text); };
}
inline auto Raise(bool& field) {
  return [&field](const std::string&) { field = true; };
}

// One command of docs/commands.md.
struct Command {
  // Two words for one of a group, such as "cluster init".
  std::string name;
  std::string help;
  // Command lines for its --help, one a line.
  std::string examples;
  Flags flags;
  // Returns the exit status.
  std::function<int()> run;
  // Whether, with no flag for a server, it uses the one that `join` saved.
  bool uses_saved_server = true;
};
using Commands = std::vector<Command>;

// Flags that several commands take. They store into `options`, which outlives every Command.
// --server, --credential and --db.
Flags LocationFlags(Options& options);
Flags JsonFlag(Options& options);
Flags DeviceFlag(Options& options);
Flags OutputFlag(Options& options, const std::string& help, bool required = false);
Flags InputArgument(Options& options, const std::string& name, const std::string& help);
Flags JobArgument(Options& options, bool required = true);
// --input-shapes and --precision.
Flags ModelFlags(Options& options);
// tvmc's --target, as `tuning.device` and `tuning.gpu`.
Flags TargetFlag(Options& options);
// --library, for a command that may start a local worker.
Flags LibraryFlag(Options& options);

Commands ModelCommands(Options& options);
Commands ExportCommands(Options& options);

}  // namespace tuner
