#include "server/api/access.h"

#include <spdlog/spdlog.h>

#include <map>
#include <set>

#include "common/base/error.h"
#include "common/base/hash.h"

namespace tuner {
namespace {

// What is not listed is refused to everyone. docs/security.md has the same table in words.
const std::set<Role>* RolesFor(std::string_view path) {
  using enum Role;
  static const std::set<Role> kAll = {kWorker, kViewer, kSubmitter, kAdmin};
  static const std::set<Role> kReaders = {kViewer, kSubmitter, kAdmin};
  static const std::set<Role> kSubmitters = {kSubmitter, kAdmin};
  static const std::map<std::string_view, std::set<Role>> kRights = {
      {"/grpc.health.v1.Health/Check", kAll},
      {"/grpc.health.v1.Health/Watch", kAll},
      {kMetricsPath, kReaders},
      {"/tuner.v1.Tuner/Attach", kReaders},
      {"/tuner.v1.Tuner/Watch", kReaders},
      {"/tuner.v1.Tuner/GetJob", kReaders},
      {"/tuner.v1.Tuner/ListJobs", kReaders},
      {"/tuner.v1.Tuner/ListTrials", kReaders},
      {"/tuner.v1.Tuner/ListRecords", kReaders},
      {"/tuner.v1.Tuner/ListBest", kReaders},
      {"/tuner.v1.Tuner/ListWorkers", kReaders},
      {"/tuner.v1.Tuner/NeedWorker", kSubmitters},
      {"/tuner.v1.Tuner/Submit", kSubmitters},
      {"/tuner.v1.Tuner/SetState", kSubmitters},
      {"/tuner.v1.Tuner/Check", kSubmitters},
      {"/tuner.v1.Tuner/Replay", kSubmitters},
      {"/tuner.v1.Models/Compile", kSubmitters},
      {"/tuner.v1.Exports/Build", kSubmitters},
      {"/tuner.v1.Blobs/Missing", kSubmitters},
      {"/tuner.v1.Blobs/Put", kSubmitters},
      {"/tuner.v1.Blobs/Get", {kWorker, kAdmin}},
      {"/tuner.v1.Workers/Work", {kWorker}},
      {"/tuner.v1.Admin/Backup", {kAdmin}},
      {"/tuner.v1.Admin/Prune", {kAdmin}},
  };
  const auto found = kRights.find(path);
  return found == kRights.end() ? nullptr : &found->second;
}

}  // namespace

Access::Access(ClusterDirectory cluster) : cluster_(std::move(cluster)) { cluster_.LoadRoster(); }

void Access::Refresh() {
  // Held while reading, or a slow reader could bring back what a faster one saw revoked.
  const std::lock_guard lock(mutex_);
  try {
    std::string text = ReadFile(cluster_.roster());
    if (text == roster_text_ && !text.empty()) return;
    by_token_hash_.clear();
    for (const Member& member : Roster::Parse(text, cluster_.roster()).members) {
      by_token_hash_[member.token_sha256] = member;
    }
    roster_text_ = std::move(text);
  } catch (const Error& error) {
    if (roster_text_) spdlog::error("nobody is let in over TCP: {}", error.what());
    roster_text_.reset();
    by_token_hash_.clear();
  }
}

std::optional<Member> Access::Identify(std::string_view authorization) const {
  constexpr std::string_view kScheme = "Bearer ";
  if (!authorization.starts_with(kScheme)) return std::nullopt;
  // The time that it takes to compare hashes says nothing about a token.
  const std::string hash = Hash(authorization.substr(kScheme.size()));
  const std::lock_guard lock(mutex_);
  const auto found = by_token_hash_.find(hash);
  return found == by_token_hash_.end() ? std::nullopt : std::optional(found->second);
}

grpc::Status Access::Decide(std::string_view authorization, std::string_view path) const {
  using enum grpc::StatusCode;
  const std::lock_guard lock(mutex_);
  if (authorization.empty()) return {UNAUTHENTICATED, "the request has no credential"};
  if (!roster_text_) return {UNAVAILABLE, "the server cannot read its roster; see its log"};
  const std::optional<Member> member = Identify(authorization);
  if (!member) return {UNAUTHENTICATED, "the credential is not one of this cluster's"};
  if (member->revoked) {
    return {UNAUTHENTICATED, fmt::format("the credential \"{}\" was revoked", member->name)};
  }
  const std::set<Role>* roles = RolesFor(path);
  if (roles == nullptr) return {PERMISSION_DENIED, "no role may make this request"};
  if (roles->contains(member->role)) return grpc::Status::OK;
  std::string needed;
  for (const Role role : *roles) needed += (needed.empty() ? "" : " or ") + RoleName(role);
  return {PERMISSION_DENIED, fmt::format("the credential \"{}\" has the role {}, and {} needs {}",
                                         member->name, RoleName(member->role), path, needed)};
}

grpc::Status Access::Admit(std::string_view authorization, std::string_view path) {
  const std::lock_guard lock(mutex_);
  Refresh();
  grpc::Status status = Decide(authorization, path);
  if (status.ok()) return status;
  ++refusals_;
  // At most a line a second, since anyone can cause one.
  if (const time_t now = time(nullptr); std::exchange(refusal_logged_at_, now) != now) {
    spdlog::warn("refused a request: {}", status.error_message());
  }
  return status;
}

uint64_t Access::refusals() const {
  const std::lock_guard lock(mutex_);
  return refusals_;
}

}  // namespace tuner
