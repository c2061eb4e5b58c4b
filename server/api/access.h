#pragma once

#include <grpcpp/support/status.h>

#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "common/rpc/cluster.h"

namespace tuner {

inline constexpr std::string_view kMetricsPath = "/metrics";

// Decides every request that arrives over TCP, by the cluster's roster and one table of rights.
// Thread-safe.
class Access {
 public:
  // Throws InputError if there is no cluster there.
  explicit Access(ClusterDirectory cluster);

  const ClusterDirectory& cluster() const { return cluster_; }

  // Reads the roster again. While it is unreadable, nobody is let in.
  void Refresh();

  // `authorization` is the request's header of that name, and `path` a gRPC method's or
  // kMetricsPath. Refuses with UNAUTHENTICATED or PERMISSION_DENIED, or with UNAVAILABLE if the
  // roster is at fault, so that workers come back once it is repaired.
  grpc::Status Decide(std::string_view authorization, std::string_view path) const;
  // Decides a new request, by the roster as it is on disk now, and counts and logs a refusal.
  grpc::Status Admit(std::string_view authorization, std::string_view path);

  // Whose token that is, revoked or not.
  std::optional<Member> Identify(std::string_view authorization) const;
  uint64_t refusals() const;

 private:
  const ClusterDirectory cluster_;

  // Guards all below.
  mutable std::recursive_mutex mutex_;
  // Absent while the roster is unreadable.
  std::optional<std::string> roster_text_ = "";
  std::unordered_map<std::string, Member> by_token_hash_;
  uint64_t refusals_ = 0;
  time_t refusal_logged_at_ = 0;
};

}  // namespace tuner
