#include "client/cluster_commands.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>

#include "client/certificates.h"
#include "client/table.h"
#include "client/terminal.h"
#include "common/base/error.h"
#include "common/base/hash.h"
#include "common/rpc/address.h"

namespace tuner {
namespace {

// Two commands at once would each save a roster without the other's change.
Descriptor Lock(const ClusterDirectory& cluster) {
  Descriptor lock(open((cluster.path / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (lock.get() < 0 || flock(lock.get(), LOCK_EX) != 0) {
    throw InputError("cannot change the cluster in {}: {}", cluster.path.string(),
                     std::strerror(errno));
  }
  return lock;
}

Member* Find(Roster& roster, const std::string& name) {
  const auto member = std::ranges::find(roster.members, name, &Member::name);
  return member == roster.members.end() ? nullptr : &*member;
}

// A name is also that of a file, and appears in logs.
void CheckName(const std::string& name) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("._-@").find(c) != std::string_view::npos;
  };
  if (name.empty() || name.size() > 64 || !std::ranges::all_of(name, is_plain)) {
    throw InputError("a name has 1 to 64 letters, digits, '.', '_', '-' and '@'");
  }
}

// The token is worthless until the caller saves `roster`, so a crash between the two does no harm.
void Enrol(const ClusterDirectory& cluster, Roster& roster, const std::string& name, Role role,
           const fs::path& file) {
  const Credential credential{.name = name,
                              .role = role,
                              .address = roster.address,
                              .token = NewToken(),
                              .ca = ReadFile(cluster.ca_certificate())};
  credential.Save(file);
  std::erase_if(roster.members, [&](const Member& member) { return member.name == name; });
  roster.members.push_back({.name = name, .role = role, .token_sha256 = Hash(credential.token)});
}

void CreateAuthority(const ClusterDirectory& cluster) {
  const Authority authority = NewAuthority();
  WriteSecret(cluster.ca_key(), authority.key);
  WriteSecret(cluster.ca_certificate(), authority.certificate);
}

void CertifyServer(const ClusterDirectory& cluster, const std::vector<std::string>& hosts) {
  const Authority authority{.key = ReadFile(cluster.ca_key()),
                            .certificate = ReadFile(cluster.ca_certificate())};
  if (!fs::exists(cluster.server_key())) WriteSecret(cluster.server_key(), NewPrivateKey());
  WriteSecret(cluster.server_certificate(),
              IssueServerCertificate(authority, ReadFile(cluster.server_key()), hosts));
}

void Readdress(const ClusterDirectory& cluster, const Roster& roster) {
  for (const Member& member : roster.members) {
    const fs::path file = cluster.credential(member.name);
    if (!fs::exists(file)) continue;
    Credential credential = Credential::Load(file);
    credential.address = roster.address;
    credential.Save(file);
  }
}

}  // namespace

void InitCluster(const ClusterOptions& options) {
  const ClusterDirectory& cluster = options.directory;
  const TcpAddress address = TcpAddress::Parse(options.address);
  if (address.port == 0 || address.host == "0.0.0.0" || address.host == "::") {
    throw InputError("--address is what other hosts will dial, so it cannot be {}",
                     options.address);
  }
  std::ranges::for_each(options.hosts, CheckHost);

  umask(077);
  if (std::error_code error; !fs::create_directories(cluster.path, error) && error) {
    throw InputError("cannot create {}: {}", cluster.path.string(), error.message());
  }
  const Descriptor lock = Lock(cluster);
  const bool is_new = !fs::exists(cluster.roster());
  Roster roster = is_new ? Roster() : cluster.LoadRoster();
  if (is_new && !fs::exists(cluster.ca_certificate())) CreateAuthority(cluster);

  // Names are only added, since credentials that are out there may use any of them.
  const size_t known_hosts = roster.hosts.size();
  std::vector<std::string> hosts = options.hosts;
  hosts.insert(hosts.begin(), address.host);
  for (const std::string& host : hosts) {
    if (std::ranges::count(roster.hosts, host) == 0) roster.hosts.push_back(host);
  }
  if (roster.hosts.size() > known_hosts || !fs::exists(cluster.server_certificate()) ||
      !fs::exists(cluster.server_key())) {
    CertifyServer(cluster, roster.hosts);
    if (!is_new) Tell("the server has a new certificate, which it reads when it next starts");
  }

  if (std::exchange(roster.address, address.ToString()) != address.ToString()) {
    Readdress(cluster, roster);
  }
  if (is_new) {
    for (const Role role : {Role::kWorker, Role::kSubmitter, Role::kViewer}) {
      Enrol(cluster, roster, RoleName(role), role, cluster.credential(RoleName(role)));
    }
  }
  roster.Save(cluster.roster());
  Tell(
      fmt::format("the cluster in {0} is ready. Start its server with\n"
                  "  tuner-server --db FILE --listen 0.0.0.0:{1} --cluster {0}\n"
                  "then copy worker.credential to each GPU host and submitter.credential to each "
                  "user, and run\n"
                  "  tunectl join FILE",
                  cluster.path.string(), address.port));
}

void Invite(const ClusterOptions& options) {
  const ClusterDirectory& cluster = options.directory;
  CheckName(options.name);
  const Role role = ParseRole(options.role);
  if (fs::exists(options.output)) throw InputError("{} exists already", options.output.string());
  const fs::path file = options.output.empty() ? cluster.credential(options.name) : options.output;

  const Descriptor lock = Lock(cluster);
  Roster roster = cluster.LoadRoster();
  if (const Member* member = Find(roster, options.name); member != nullptr && !member->revoked) {
    throw InputError("{} has a credential already; revoke it first, or choose another name",
                     options.name);
  }
  Enrol(cluster, roster, options.name, role, file);
  roster.Save(cluster.roster());
  Tell(fmt::format("give {} to {}, who then runs \"tunectl join\" on it", file.string(),
                   options.name));
}

void Revoke(const ClusterOptions& options) {
  const Descriptor lock = Lock(options.directory);
  Roster roster = options.directory.LoadRoster();
  Member* member = Find(roster, options.name);
  if (member == nullptr) {
    throw InputError("the cluster has no credential named \"{}\"; see \"tunectl cluster list\"",
                     options.name);
  }
  member->revoked = true;
  roster.Save(options.directory.roster());
  Tell(fmt::format("revoked {}", options.name));
}

void ListMembers(const ClusterOptions& options) {
  const Roster roster = options.directory.LoadRoster();
  Table table({"NAME", "ROLE", "STATE"});
  for (const Member& member : roster.members) {
    table.Add({member.name, RoleName(member.role), member.revoked ? "revoked" : "valid"});
  }
  Print(table.Render());
}

Commands ClusterCommands() {
  const auto options = std::make_shared<ClusterOptions>();
  ClusterOptions& to = *options;
  const auto command = [&](const std::string& name, void (*run)(const ClusterOptions&),
                           const char* help, const std::string& example, const Flags& flags) {
    return Command{
        "cluster " + name,
        help,
        "tunectl cluster " + name + " " + example,
        Flags{{"DIR", "DIR", "The cluster's folder", Into(to.directory.path), true}} + flags,
        [options, run] {
          run(*options);
          return kExitSuccess;
        },
        /*uses_saved_server=*/false};
  };
  return {command("init", InitCluster, "Make a CA, a server's certificate and credentials",
                  "lab --address tuner.example:7070",
                  {{"--address", "HOST:PORT", "As others will dial it", Into(to.address), true},
                   {"--host", "NAME", "Another name of the server", Onto(to.hosts), false, true}}),
          command("invite", Invite, "Make one more credential", "lab ci --role submitter",
                  {{"NAME", "NAME", "Whom it is for", Into(to.name), true},
                   {"--role", "ROLE", "worker, submitter, viewer or admin", Into(to.role), true},
                   {"--output", "FILE", "Where to write it (default: in DIR)", Into(to.output)}}),
          command("revoke", Revoke, "End a credential, on a running server too", "lab ci",
                  {{"NAME", "NAME", "As \"cluster list\" shows it", Into(to.name), true}}),
          command("list", ListMembers, "List the credentials", "lab", {})};
}

}  // namespace tuner
