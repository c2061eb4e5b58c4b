#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "common/base/files.h"

namespace tuner {

// Sources and inputs, as files named by their hash. Thread-safe.
class BlobStore {
 public:
  explicit BlobStore(fs::path directory) : directory_(std::move(directory)) {}

  // The content is on disk when this returns its hash.
  std::string Put(const std::string& content);
  // Nothing if there is no such blob.
  std::optional<uint64_t> Size(const std::string& hash) const;
  // Throws InputError if there is no such blob.
  fs::path Path(const std::string& hash) const;

 private:
  const fs::path directory_;
};

}  // namespace tuner
