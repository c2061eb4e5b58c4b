#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>

#include "client/commands.h"
#include "client/completion.h"
#include "client/formats/text.h"
#include "client/option_values.h"
#include "client/terminal.h"
#include "common/base/error.h"
#include "common/base/version.h"
#include "common/rpc/logging.h"

namespace tuner {
namespace {

void AddFlag(CLI::App& app, const Flag& flag) {
  const auto store = [&flag](const std::string& text) {
    try {
      // An unset variable in a script must not quietly select the default.
      if (text.empty() && !flag.value_name.empty()) throw InputError("the value is empty");
      flag.store(text);
    } catch (const InputError& error) {
      const bool is_placed = !flag.name.starts_with('-');
      throw InputError("{}: {}",
                       is_placed ? flag.name.substr(0, flag.name.find(','))
                                 : flag.name.substr(flag.name.rfind(',') + 1),
                       error.what());
    }
  };
  CLI::Option* option = nullptr;
  if (flag.value_name.empty()) {
    option = app.add_flag_callback(
        flag.name, [store] { store(""); }, flag.help);
  } else if (flag.repeated) {
    const auto store_all = [store](const std::vector<std::string>& texts) {
      std::ranges::for_each(texts, store);
    };
    option = app.add_option_function<std::vector<std::string>>(flag.name, store_all, flag.help)
                 ->allow_extra_args(!flag.name.starts_with('-'));
  } else {
    option = app.add_option_function<std::string>(flag.name, store, flag.help);
  }
  option->type_name(flag.value_name)->required(flag.required)->group(flag.group);
}

CLI::App& AddCommand(CLI::App& app, const Command& command) {
  CLI::App* parent = &app;
  const std::vector<std::string_view> words = Words(command.name);
  if (words.size() > 1) parent = app.get_subcommand(std::string(words.front()));
  CLI::App& added = *parent->add_subcommand(std::string(words.back()), command.help);
  added.footer("Examples:\n" + PrintableLines(command.examples, "  "));
  for (const Flag& flag : command.flags) AddFlag(added, flag);
  if (CLI::Option* database = added.get_option_no_throw("--db")) {
    database->excludes("--server", "--credential");
  }
  return added;
}

// The arguments in the order that CLI11 takes them, last first. tune_gemm gives long names such as
// -col_a a single dash, which CLI11 does not allow, so these get a second.
std::vector<std::string> Arguments(int argc, char** argv) {
  constexpr std::array<std::string_view, 3> kStems = {"-col_", "-dtype_", "-bias_vector"};
  std::vector<std::string> arguments(argv + 1, argv + argc);
  for (std::string& argument : arguments) {
    if (std::ranges::any_of(kStems, [&](auto stem) { return argument.starts_with(stem); })) {
      argument.insert(0, "-");
    }
  }
  std::ranges::reverse(arguments);
  return arguments;
}

Command CompletionCommand(const Commands& commands, size_t& shell) {
  return {"completion",
          "Print a script that completes these commands in a shell",
          "source <(tunectl completion bash)",
          {{"SHELL", "SHELL", "bash, zsh or fish",
            [&shell](const std::string& text) {
              shell = ParseChoice(text, {"bash", "zsh", "fish"});
            },
            true}},
          [&] {
            Print(std::array{BashCompletion, ZshCompletion, FishCompletion}[shell](commands));
            return kExitSuccess;
          },
          /*uses_saved_server=*/false};
}

int Run(int argc, char** argv) {
  CLI::App app("Tunes GPU kernels.", "tunectl");
  app.set_version_flag("--version", fmt::format("tunectl {}", kVersion));
  app.require_subcommand(1);

  Options options;
  Commands commands = AllCommands(options);
  size_t shell = 0;
  commands.push_back(CompletionCommand(commands, shell));
  const Command* chosen = nullptr;
  std::vector<std::string_view> names;
  for (const Command& command : commands) {
    if (command.name == "cluster init") {
      app.add_subcommand("cluster", "Make a cluster, and say who is in it")
          ->require_subcommand(1)
          ->footer("Examples:\n  " + command.examples);
    }
    AddCommand(app, command).callback([&] { chosen = &command; });
    const std::string_view name = Words(command.name).front();
    if (names.empty() || names.back() != name) names.push_back(name);
  }
  app.footer("Examples:\n" + PrintableLines(commands.front().examples, "  "));

  if (argc > 1 && argv[1][0] != '-' && std::ranges::count(names, argv[1]) == 0) {
    throw InputError("unknown command \"{}\"; {}", argv[1], Suggest(argv[1], names));
  }
  try {
    app.parse(Arguments(argc, argv));
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const auto parsed = app.get_subcommands();
    throw InputError("{}; see \"tunectl {}--help\"", error.what(),
                     parsed.empty() ? "" : parsed.front()->get_name() + " ");
  }
  SilenceGrpc();
  const bool is_named = !options.location.server.empty() || !options.location.credential.empty();
  // For `join`, --server is an address to save.
  if (chosen->uses_saved_server || (is_named && chosen->name != "join")) {
    options.location.Resolve(SavedCredentialPath(Role::kSubmitter));
  }
  return chosen->run();
}

}  // namespace
}  // namespace tuner

int main(int argc, char** argv) {
  try {
    return tuner::Run(argc, argv);
  } catch (const std::exception& error) {
    tuner::Tell(fmt::format("tunectl: {}", error.what()));
    const bool bad_input = dynamic_cast<const tuner::InputError*>(&error) != nullptr;
    return bad_input ? tuner::kExitBadInput : tuner::kExitFailure;
  }
}
