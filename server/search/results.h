#pragma once

#include <unordered_map>
#include <vector>

#include "server/search/config.h"

namespace tuner {

// A task's results, in order of time.
class Results {
 public:
  struct Entry {
    Config config;
    double time;
  };

  // Replaces an earlier time for the same configuration.
  void Record(const Config& config, double time);

  size_t size() const { return entries_.size(); }

  // At most `limit` results, fastest first. If there are more: the fastest, which say where to
  // look; the latest, which say where not to look again; and some at random for the lie of the
  // land.
  std::vector<const Entry*> Select(size_t limit, Rng& rng) const;

 private:
  std::vector<Entry> entries_;
  std::unordered_map<Config, size_t, ConfigHash> index_;
  std::vector<size_t> by_time_;
};

}  // namespace tuner
