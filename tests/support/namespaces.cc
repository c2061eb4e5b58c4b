#include "tests/support/namespaces.h"

#include <fmt/format.h>

#include "common/base/error.h"

namespace tuner::test {
namespace {

const Words kUnshare = {"/usr/bin/unshare", "--map-root-user", "--mount", "--net"};
// A user's PATH may lack the directory of `ip`.
constexpr std::string_view kPrologue = "set -e; PATH=$PATH:/usr/sbin:/sbin; ";

Words Shell(Words command, const std::string& script) {
  command.insert(command.end(), {"/bin/sh", "-c", std::string(kPrologue) + script});
  return command;
}

}  // namespace

bool Namespaces::AreAllowed() {
  const Words probe = Shell(kUnshare,
                            "mount -t tmpfs none /proc/sys; ip link add name one type bridge; "
                            "ip link add name two type veth");
  return Process(probe, {}, "/").Wait().status == 0;
}

Namespaces::Namespaces(const Sandbox& sandbox) : Namespaces(sandbox, kUnshare) {}

Namespaces::Namespaces(const Sandbox& sandbox, const Namespaces& parent)
    : Namespaces(sandbox, parent.Enter({"/usr/bin/unshare", "--net"})) {}

Namespaces::Namespaces(const Sandbox& sandbox, Words unshare)
    : sandbox_(sandbox),
      holder_(sandbox.Start(
          Shell(std::move(unshare), "ip link set lo up; echo ready >&2; exec sleep 7200"))) {
  WaitUntil("new namespaces", [&] {
    if (holder_->HasEnded()) throw Error("cannot make namespaces: {}", holder_->err());
    return holder_->err() == "ready\n";
  });
}

Words Namespaces::Enter(const Words& command) const {
  // Not --wd, which would be the directory as it is outside the mount namespace.
  Words words = {"/usr/bin/nsenter", "--target",     std::to_string(pid()),    "--user",
                 "--mount",          "--net",        "--preserve-credentials", "/usr/bin/env",
                 "--chdir",          sandbox_.path()};
  words.insert(words.end(), command.begin(), command.end());
  words[words.size() - command.size()] = fs::path(TUNER_BINARY_DIR "/bin") / command.front();
  return words;
}

void Namespaces::Run(const std::string& script) const {
  const Result result = sandbox_.Start(Enter(Shell({}, script)))->Wait();
  if (result.status != 0) throw Error("{} failed: {}", script, result.err);
}

Network::Network(const Sandbox& sandbox, int hosts) : switch_(sandbox) {
  switch_.Run("ip link add name switch up type bridge");
  for (int index = 0; index < hosts; ++index) {
    const Namespaces& host = hosts_.emplace_back(sandbox, switch_);
    switch_.Run(
        fmt::format("ip link add name port{} up master switch type veth peer name eth0 netns {}",
                    index, host.pid()));
    host.Run(fmt::format("ip address add {}/24 dev eth0; ip link set eth0 up", Address(index)));
  }
}

void Network::Cut(int host) const { switch_.Run(fmt::format("ip link set port{} nomaster", host)); }

void Network::Heal(int host) const {
  switch_.Run(fmt::format("ip link set port{} master switch", host));
}

}  // namespace tuner::test
