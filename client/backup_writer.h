#pragma once

#include <cstdint>
#include <string>

#include "common/base/files.h"
#include "tuner/v1/admin_service.pb.h"

namespace tuner {

// Turns a backup's parts into FILE and FILE.blobs, for their owner alone. Neither appears before
// Finish, and nothing that exists is ever replaced.
class BackupWriter {
 public:
  // Throws InputError if it could not write them.
  explicit BackupWriter(const fs::path& file);

  void Add(const v1::BackupPart& part);
  // They are on disk when this returns.
  void Finish();

  uint64_t blobs() const { return blobs_; }
  uint64_t bytes() const { return bytes_; }

 private:
  const fs::path file_;
  const TemporaryDirectory stage_;
  const Descriptor database_;
  std::string blob_;
  uint64_t blobs_ = 0;
  uint64_t bytes_ = 0;
};

}  // namespace tuner
