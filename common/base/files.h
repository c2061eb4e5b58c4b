#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace tuner {

namespace fs = std::filesystem;

// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(other.Release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  int get() const { return fd_; }
  int Release() { return std::exchange(fd_, -1); }

 private:
  int fd_ = -1;
};

std::string ReadFile(const fs::path& path);
void WriteAll(int fd, std::string_view bytes);

enum class Durability { kCached, kSynced };

// Replaces `path` in one step, so a reader sees the old bytes or the new ones and never a part.
void WriteFile(const fs::path& path, std::string_view bytes,
               Durability durability = Durability::kCached);

// Takes an exclusive lock on `path`, creating the file for its owner alone. The lock lasts until
// the descriptor closes or the process dies. Returns nothing if it is held elsewhere.
std::optional<Descriptor> TryLock(const fs::path& path);

// Whether `path` is relative and has no "..", so that it cannot leave a directory it is joined to.
bool StaysInside(const fs::path& path);

// A directory under the temporary one that only this user can enter.
fs::path UserRuntimeDirectory();

// A program installed beside the running one.
fs::path SiblingProgram(std::string_view name);

// A new private directory, removed with its contents on destruction.
class TemporaryDirectory {
 public:
  explicit TemporaryDirectory(const fs::path& parent = fs::temp_directory_path());
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace tuner
