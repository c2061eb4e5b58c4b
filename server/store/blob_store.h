#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/base/files.h"

namespace tuner {

// Sources and inputs, as files named by their hash. Thread-safe.
class BlobStore {
 public:
  explicit BlobStore(fs::path directory);
  BlobStore(const BlobStore&) = delete;
  BlobStore& operator=(const BlobStore&) = delete;
  ~BlobStore();

  // Another view of the same blobs. No sweep removes what is put through it while it lives.
  BlobStore Holder() const { return BlobStore(shared_); }

  // The content is on disk when this returns its hash. Throws StoreError, leaving nothing behind.
  std::string Put(const std::string& content);
  // Nothing if there is no such blob. Otherwise it outlasts every sweep of the next hour, so that
  // whoever asked can submit a job that names it.
  std::optional<uint64_t> Size(const std::string& hash) const;
  // Throws InputError if there is no such blob.
  fs::path Path(const std::string& hash) const;
  std::vector<std::string> Hashes() const;

  struct Swept {
    uint64_t files = 0;
    uint64_t bytes = 0;
  };
  // Removes each file that is not `wanted`, held, or of the last hour.
  Swept Sweep(const std::set<std::string>& wanted, bool dry_run);

 private:
  struct Shared;
  explicit BlobStore(std::shared_ptr<Shared> shared);

  const std::shared_ptr<Shared> shared_;
  // A holder's hashes, under the shared mutex.
  std::optional<std::set<std::string>> held_;
};

}  // namespace tuner
