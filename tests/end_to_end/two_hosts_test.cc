// Runs the commands of docs/fleet.md, as they stand there, on hosts with networks of their own.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <fstream>

#include "tests/support/namespaces.h"

namespace tuner::test {
namespace {

TEST(TwoHosts, JoinAndTuneByTheManual) {
  if (!Namespaces::AreAllowed()) GTEST_SKIP() << "namespaces are not allowed";
  const Sandbox sandbox;
  const Words hosts = {"head", "gpu1", "laptop"};
  const Network network(sandbox, static_cast<int>(hosts.size()));
  for (const std::string& host : hosts) fs::create_directory(sandbox.path() / host);
  fs::create_directory_symlink(Example(""), sandbox.path() / "laptop/examples");

  std::vector<std::unique_ptr<Process>> daemons;
  Result last{};
  std::ifstream manual(TUNER_SOURCE_DIR "/docs/fleet.md");
  for (std::string line; std::getline(manual, line);) {
    const auto host = std::ranges::find(hosts, line.substr(0, line.find("$ ")));
    if (host == hosts.end()) continue;
    std::string command = line.substr(host->size() + 2);
    const bool is_daemon = command.ends_with(" &");
    if (is_daemon) command = "exec " + command.substr(0, command.size() - 2);
    // Only scp is not the real thing.
    const std::string script = fmt::format(
        R"(cd {}; export HOME=$PWD PATH={}/bin:$PATH; unset XDG_CONFIG_HOME XDG_DATA_HOME
           scp() {{ cp "$1" "../${{2%:}}"; }}; {})",
        *host, TUNER_BINARY_DIR, command);
    auto process = sandbox.Start(
        network.host(static_cast<int>(host - hosts.begin())).Enter({"/bin/sh", "-c", script}));
    if (!is_daemon) {
      last = process->Wait();
      ASSERT_EQ(last.status, 0) << line << "\n" << last;
      continue;
    }
    WaitUntil(line, [&] {
      return process->HasEnded() ||
             testing::Value(process->err(), testing::ContainsRegex("listening on|connected to"));
    });
    ASSERT_FALSE(process->HasEnded()) << process->err();
    daemons.push_back(std::move(process));
  }
  EXPECT_EQ(daemons.size(), 2);
  EXPECT_THAT(last.out, testing::HasSubstr("BLOCK=")) << last;
}

}  // namespace
}  // namespace tuner::test
