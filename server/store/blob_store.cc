#include "server/store/blob_store.h"

#include <mutex>

#include "common/base/hash.h"
#include "server/store/database.h"

namespace tuner {
namespace {

constexpr std::chrono::hours kGrace(1);

std::vector<fs::path> FilesIn(const fs::path& directory) {
  if (!fs::exists(directory)) return {};
  return {fs::directory_iterator(directory), fs::directory_iterator()};
}

}  // namespace

struct BlobStore::Shared {
  explicit Shared(fs::path path) : directory(std::move(path)) {}

  const fs::path directory;
  // Guards `held`, and keeps a sweep from removing a file between a look at it and its renewal.
  std::mutex mutex;
  std::multiset<std::string> held;
};

BlobStore::BlobStore(fs::path directory)
    : shared_(std::make_shared<Shared>(std::move(directory))) {}

BlobStore::BlobStore(std::shared_ptr<Shared> shared)
    : shared_(std::move(shared)), held_(std::in_place) {}

BlobStore::~BlobStore() {
  if (!held_) return;
  const std::lock_guard lock(shared_->mutex);
  for (const std::string& hash : *held_) shared_->held.erase(shared_->held.find(hash));
}

std::string BlobStore::Put(const std::string& content) {
  std::string hash = Hash(content);
  if (Size(hash) != content.size()) {
    try {
      fs::create_directory(shared_->directory);
      WriteFile(shared_->directory / hash, content, Durability::kSynced);
    } catch (const std::exception& error) {
      throw StoreError("{}", error.what());
    }
  }
  const std::lock_guard lock(shared_->mutex);
  if (held_ && held_->insert(hash).second) shared_->held.insert(hash);
  return hash;
}

std::optional<uint64_t> BlobStore::Size(const std::string& hash) const {
  if (!IsHash(hash)) return std::nullopt;
  const fs::path path = shared_->directory / hash;
  std::error_code missing;
  const std::lock_guard lock(shared_->mutex);
  fs::last_write_time(path, fs::file_time_type::clock::now(), missing);
  const uint64_t size = fs::file_size(path, missing);
  return missing ? std::nullopt : std::optional(size);
}

fs::path BlobStore::Path(const std::string& hash) const {
  if (!IsHash(hash) || !fs::exists(shared_->directory / hash)) {
    throw InputError("{} lacks the file {:.64}", shared_->directory.string(), hash);
  }
  return shared_->directory / hash;
}

std::vector<std::string> BlobStore::Hashes() const {
  std::vector<std::string> hashes;
  for (const fs::path& path : FilesIn(shared_->directory)) {
    if (IsHash(path.filename().native())) hashes.push_back(path.filename());
  }
  return hashes;
}

BlobStore::Swept BlobStore::Sweep(const std::set<std::string>& wanted, bool dry_run) {
  Swept swept;
  const auto limit = fs::file_time_type::clock::now() - kGrace;
  // Among them are the parts of files that a killed server was writing.
  for (const fs::path& path : FilesIn(shared_->directory)) {
    const std::string name = path.filename();
    const std::lock_guard lock(shared_->mutex);
    std::error_code renamed;
    if (wanted.contains(name) || shared_->held.contains(name) ||
        fs::last_write_time(path, renamed) > limit || renamed) {
      continue;
    }
    ++swept.files;
    swept.bytes += fs::file_size(path);
    if (!dry_run) fs::remove(path);
  }
  return swept;
}

}  // namespace tuner
