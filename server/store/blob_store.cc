#include "server/store/blob_store.h"

#include "common/base/error.h"
#include "common/base/hash.h"

namespace tuner {

std::string BlobStore::Put(const std::string& content) {
  std::string hash = Hash(content);
  if (Size(hash) != content.size()) {
    fs::create_directory(directory_);
    WriteFile(directory_ / hash, content, Durability::kSynced);
  }
  return hash;
}

std::optional<uint64_t> BlobStore::Size(const std::string& hash) const {
  if (!IsHash(hash)) return std::nullopt;
  std::error_code missing;
  const uint64_t size = fs::file_size(directory_ / hash, missing);
  return missing ? std::nullopt : std::optional(size);
}

fs::path BlobStore::Path(const std::string& hash) const {
  if (!Size(hash)) throw InputError("{} lacks the file {:.64}", directory_.string(), hash);
  return directory_ / hash;
}

}  // namespace tuner
