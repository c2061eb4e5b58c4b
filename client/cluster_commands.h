#pragma once

#include <string>
#include <vector>

#include "client/command.h"
#include "common/rpc/cluster.h"

namespace tuner {

// The command line of `tunectl cluster`. Each command reads the part that it offers.
struct ClusterOptions {
  ClusterDirectory directory;
  std::string address;
  std::vector<std::string> hosts;
  std::string name;
  std::string role;
  fs::path output;
};

// These work on files alone, and a running server notices. They throw if they fail.
void InitCluster(const ClusterOptions& options);
void Invite(const ClusterOptions& options);
void Revoke(const ClusterOptions& options);
void ListMembers(const ClusterOptions& options);

Commands ClusterCommands();

}  // namespace tuner
