#pragma once

#include <functional>
#include <memory>
#include <string>

#include "common/base/files.h"
#include "tuner/v1/program.pb.h"
#include "worker/cache.h"
#include "worker/daemon/confinement.h"

namespace tuner {

// A file or directory that is removed with this object.
class ScratchPath {
 public:
  ScratchPath(fs::path path, size_t bytes) : path_(std::move(path)), bytes_(bytes) {}
  ScratchPath(const ScratchPath&) = delete;
  ScratchPath& operator=(const ScratchPath&) = delete;
  ~ScratchPath();

  const fs::path& path() const { return path_; }
  size_t bytes() const { return bytes_; }

 private:
  fs::path path_;
  size_t bytes_;
};

// A worker's private directory, with bounded caches of the blobs and source trees that its leases
// name. Making one also removes those of workers that were killed. Thread-safe.
class Scratch {
 public:
  using Download = std::function<std::string(const std::string& hash)>;
  // Keeps a path from being evicted.
  using Pin = std::shared_ptr<const ScratchPath>;

  Scratch(Download download, const SandboxOptions& sandbox);

  fs::path blob_directory() const { return root_->path() / "blobs"; }
  fs::path children_directory() const { return root_->path() / "children"; }
  const Confinement& confinement() const { return *confinement_; }

  Pin Blob(const std::string& hash);
  // Adds content that the server need not have.
  Pin Keep(const std::string& content);
  // A directory with the tree's files at their paths.
  Pin Tree(const v1::SourceTree& tree);

  // For a worker that exits without unwinding.
  void Remove();

 private:
  fs::path source_directory() const { return root_->path() / "sources"; }
  Pin Store(const std::string& hash, const std::function<std::string()>& content);

  const Download download_;
  std::unique_ptr<TemporaryDirectory> root_;
  Descriptor lock_;
  std::unique_ptr<Confinement> confinement_;
  Cache<ScratchPath> blobs_{4096, size_t{4} << 30};
  Cache<ScratchPath> trees_{256, size_t{1} << 30};
};

}  // namespace tuner
