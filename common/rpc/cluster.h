#pragma once

// The files of docs/security.md. Both formats are JSON with a version, and a newer one is refused.

#include <string>
#include <string_view>
#include <vector>

#include "common/base/files.h"

namespace tuner {

enum class Role { kWorker, kSubmitter, kViewer, kAdmin };

std::string RoleName(Role role);
// Throws InputError.
Role ParseRole(std::string_view name);

// All that a host or a person needs to reach a cluster's server.
struct Credential {
  // Throws InputError, which never quotes the token.
  static Credential Load(const fs::path& path);
  void Save(const fs::path& path) const;

  // The server takes these two from its roster, never from here.
  std::string name;
  Role role = Role::kViewer;

  std::string address;
  std::string token;
  // The certificate, as PEM, of the only authority to trust.
  std::string ca;
};

struct Member {
  std::string name;
  Role role = Role::kViewer;
  std::string token_sha256;
  bool revoked = false;
};

// Who may call a cluster's server. Nothing in it lets anyone in.
struct Roster {
  // Throws InputError, which names `path`.
  static Roster Parse(std::string_view text, const fs::path& path);
  void Save(const fs::path& path) const;

  std::string address;
  // The names in the server's certificate.
  std::vector<std::string> hosts;
  std::vector<Member> members;
};

// What `tunectl cluster init` makes.
struct ClusterDirectory {
  // Throws InputError if there is no cluster here.
  Roster LoadRoster() const;

  fs::path roster() const { return path / "cluster.json"; }
  fs::path ca_certificate() const { return path / "ca.pem"; }
  fs::path ca_key() const { return path / "ca.key"; }
  fs::path server_certificate() const { return path / "server.pem"; }
  fs::path server_key() const { return path / "server.key"; }
  fs::path credential(const std::string& name) const { return path / (name + ".credential"); }

  fs::path path;
};

// Writes a file durably, for its owner alone, who stays the same if root replaces it. It changes
// the process's umask meanwhile.
void WriteSecret(const fs::path& path, std::string_view bytes);

}  // namespace tuner
