#include "worker/daemon/scratch.h"

#include "common/base/error.h"
#include "common/base/hash.h"

namespace tuner {
namespace {

constexpr std::string_view kLockName = "lock";

void RemoveQuietly(const fs::path& path) {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

void RemoveAbandoned(const fs::path& parent) {
  for (const fs::directory_entry& entry : fs::directory_iterator(parent)) {
    try {
      // A worker renames its lock into place, already held.
      const fs::path lock = entry.path() / kLockName;
      if (fs::exists(lock) && TryLock(lock)) RemoveQuietly(entry.path());
    } catch (const std::exception&) {
      // Another worker is removing it.
      continue;
    }
  }
}

}  // namespace

ScratchPath::~ScratchPath() { RemoveQuietly(path_); }

Scratch::Scratch(Download download, const SandboxOptions& sandbox)
    : download_(std::move(download)) {
  const fs::path parent = UserRuntimeDirectory() / "workers";
  fs::create_directory(parent);
  RemoveAbandoned(parent);
  root_ = std::make_unique<TemporaryDirectory>(parent);
  lock_ = TryLock(root_->path() / "new").value();
  fs::rename(root_->path() / "new", root_->path() / kLockName);
  for (const fs::path& directory : {children_directory(), source_directory(), blob_directory()}) {
    fs::create_directory(directory);
  }
  confinement_ = std::make_unique<Confinement>(sandbox, source_directory(), blob_directory());
}

void Scratch::Remove() { RemoveQuietly(root_->path()); }

Scratch::Pin Scratch::Store(const std::string& hash, const std::function<std::string()>& content) {
  if (!IsHash(hash)) throw Error("a lease names a blob by something other than its hash");
  return blobs_.Get(hash, [&] {
    const std::string bytes = content();
    fs::create_directories(blob_directory());
    WriteFile(blob_directory() / hash, bytes);
    return std::make_shared<ScratchPath>(blob_directory() / hash, bytes.size());
  });
}

Scratch::Pin Scratch::Blob(const std::string& hash) {
  return Store(hash, [&] { return download_(hash); });
}

Scratch::Pin Scratch::Keep(const std::string& content) {
  return Store(Hash(content), [&] { return content; });
}

Scratch::Pin Scratch::Tree(const v1::SourceTree& tree) {
  const std::string key = Hash(tree.SerializeAsString());
  return trees_.Get(key, [&] {
    const fs::path root = source_directory() / key.substr(0, 32);
    RemoveQuietly(root);
    size_t bytes = 0;
    for (const v1::SourceTree::File& file : tree.files()) {
      if (!StaysInside(file.path())) throw Error("the path {} leaves its source tree", file.path());
      const Pin blob = Blob(file.content());
      fs::create_directories((root / file.path()).parent_path());
      fs::copy_file(blob->path(), root / file.path(), fs::copy_options::overwrite_existing);
      bytes += blob->bytes();
    }
    return std::make_shared<ScratchPath>(root, bytes);
  });
}

}  // namespace tuner
