#include "common/rpc/cluster.h"

#include <openssl/pem.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <memory>
#include <nlohmann/json.hpp>

#include "common/base/error.h"
#include "common/base/hash.h"
#include "common/rpc/address.h"

namespace tuner {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kVersion = 1;
constexpr uintmax_t kMaxCredentialBytes = 1 << 16;
constexpr std::array<std::string_view, 4> kRoleNames = {"worker", "submitter", "viewer", "admin"};

// The library's messages quote the text, which may hold a token, so none is passed on.
template <typename Convert>
auto ParseFile(std::string_view text, const fs::path& path, const char* kind, Convert convert) {
  try {
    const Json json = Json::parse(text);
    if (json.at("version").get<int64_t>() != kVersion) {
      throw InputError("its format has version {}, and this release reads only {}",
                       json.at("version").dump(), kVersion);
    }
    return convert(json);
  } catch (const Json::exception&) {
    throw InputError("{} is not {}, or it is damaged", path.string(), kind);
  } catch (const InputError& error) {
    throw InputError("{}: {}", path.string(), error.what());
  }
}

bool IsCertificate(const std::string& pem) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> reader(BIO_new_mem_buf(pem.c_str(), -1),
                                                         BIO_free);
  const std::unique_ptr<X509, decltype(&X509_free)> certificate(
      PEM_read_bio_X509(reader.get(), nullptr, nullptr, nullptr), X509_free);
  return certificate != nullptr;
}

std::string ReadSetting(const fs::path& path) {
  try {
    return ReadFile(path);
  } catch (const Error& error) {
    throw InputError("cannot read {}", error.what());
  }
}

}  // namespace

std::string RoleName(Role role) { return std::string(kRoleNames.at(static_cast<size_t>(role))); }

Role ParseRole(std::string_view name) {
  const auto* found = std::ranges::find(kRoleNames, name);
  if (found == kRoleNames.end()) {
    throw InputError("unknown role \"{}\"; there are worker, submitter, viewer and admin", name);
  }
  return static_cast<Role>(found - kRoleNames.begin());
}

Credential Credential::Load(const fs::path& path) {
  std::error_code shown_by_reading;
  if (fs::is_character_file(path, shown_by_reading) ||
      (fs::file_size(path, shown_by_reading) > kMaxCredentialBytes && !shown_by_reading)) {
    throw InputError("{} is not a credential", path.string());
  }
  return ParseFile(ReadSetting(path), path, "a credential", [](const Json& json) {
    Credential credential{.name = json.at("name"),
                          .role = ParseRole(json.at("role").get<std::string>()),
                          .address = json.at("address"),
                          .token = json.at("token"),
                          .ca = json.at("ca")};
    TcpAddress::Parse(credential.address);
    if (!IsHash(credential.token)) throw InputError("its token is damaged");
    // Given none, gRPC would trust the public authorities.
    if (!IsCertificate(credential.ca)) throw InputError("its CA is damaged");
    return credential;
  });
}

void Credential::Save(const fs::path& path) const {
  const Json json = {{"version", kVersion}, {"name", name},   {"role", RoleName(role)},
                     {"address", address},  {"token", token}, {"ca", ca}};
  WriteSecret(path, json.dump(2) + "\n");
}

Roster Roster::Parse(std::string_view text, const fs::path& path) {
  return ParseFile(text, path, "a cluster's roster", [](const Json& json) {
    Roster roster{.address = json.at("address"), .hosts = json.at("hosts")};
    for (const Json& member : json.at("members")) {
      roster.members.push_back({.name = member.at("name"),
                                .role = ParseRole(member.at("role").get<std::string>()),
                                .token_sha256 = member.at("token_sha256"),
                                .revoked = member.at("revoked")});
    }
    return roster;
  });
}

void Roster::Save(const fs::path& path) const {
  Json json = {
      {"version", kVersion}, {"address", address}, {"hosts", hosts}, {"members", Json::array()}};
  for (const Member& member : members) {
    json["members"].push_back({{"name", member.name},
                               {"role", RoleName(member.role)},
                               {"token_sha256", member.token_sha256},
                               {"revoked", member.revoked}});
  }
  WriteSecret(path, json.dump(2) + "\n");
}

Roster ClusterDirectory::LoadRoster() const {
  if (std::error_code error; !fs::exists(roster(), error) && !error) {
    throw InputError("there is no cluster in {}; make one with \"tunectl cluster init\"",
                     path.string());
  }
  return Roster::Parse(ReadSetting(roster()), roster());
}

void WriteSecret(const fs::path& path, std::string_view bytes) {
  struct Restore {
    mode_t mask;
    ~Restore() {
      umask(mask);
      setfsuid(geteuid());
    }
  } const restore{umask(077)};
  // A roster that root rewrote as its own would shut everyone out of a server that is not root.
  if (struct stat old{}; geteuid() == 0 && stat(path.c_str(), &old) == 0) setfsuid(old.st_uid);
  WriteFile(path, bytes, Durability::kSynced);
}

}  // namespace tuner
