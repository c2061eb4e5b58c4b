#include "common/base/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>

#include "common/base/error.h"

namespace tuner {
namespace {

Descriptor Open(const fs::path& path, int flags, mode_t mode = 0) {
  const int fd = open(path.c_str(), flags | O_CLOEXEC, mode);
  if (fd < 0) ThrowErrno(path.string());
  return Descriptor(fd);
}

void Sync(const Descriptor& file, const fs::path& path) {
  if (fsync(file.get()) != 0) ThrowErrno(path.string());
}

}  // namespace

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

std::string ReadFile(const fs::path& path) {
  const Descriptor file = Open(path, O_RDONLY);
  std::string bytes;
  std::error_code not_regular;
  const uintmax_t size = fs::file_size(path, not_regular);
  if (!not_regular) bytes.reserve(size);
  std::array<char, 1 << 16> block;
  while (const ssize_t got = TEMP_FAILURE_RETRY(read(file.get(), block.data(), block.size()))) {
    if (got < 0) ThrowErrno(path.string());
    bytes.append(block.data(), got);
  }
  return bytes;
}

void WriteAll(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(fd, bytes.data(), bytes.size()));
    if (written < 0) ThrowErrno("cannot write");
    bytes.remove_prefix(written);
  }
}

void WriteFile(const fs::path& path, std::string_view bytes, Durability durability) {
  static std::atomic<unsigned> serial;
  const fs::path partial = fmt::format("{}.{}-{}.partial", path.string(), getpid(), serial++);
  try {
    const Descriptor file = Open(partial, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    WriteAll(file.get(), bytes);
    if (durability == Durability::kSynced) Sync(file, path);
    fs::rename(partial, path);
  } catch (const std::exception& error) {
    unlink(partial.c_str());
    throw Error("cannot save {}: {}", path.string(), error.what());
  }
  if (durability == Durability::kSynced) {
    Sync(Open(fs::absolute(path).parent_path(), O_RDONLY | O_DIRECTORY), path);
  }
}

std::optional<Descriptor> TryLock(const fs::path& path) {
  Descriptor file = Open(path, O_RDWR | O_CREAT | O_NOFOLLOW, 0600);
  if (flock(file.get(), LOCK_EX | LOCK_NB) == 0) return file;
  if (errno != EWOULDBLOCK) ThrowErrno(path.string());
  return std::nullopt;
}

bool StaysInside(const fs::path& path) {
  return path.is_relative() && std::find(path.begin(), path.end(), "..") == path.end();
}

fs::path UserRuntimeDirectory() {
  fs::path path = fs::temp_directory_path() / fmt::format("tuner-{}", geteuid());
  if (mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) ThrowErrno(path.string());
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0) ThrowErrno(path.string());
  if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & 077) != 0) {
    throw Error("{} is not this user's private directory; remove it or set TMPDIR", path.string());
  }
  return path;
}

fs::path SiblingProgram(std::string_view name) {
  return fs::read_symlink("/proc/self/exe").parent_path() / name;
}

TemporaryDirectory::TemporaryDirectory(const fs::path& parent) {
  std::string name = parent / "tuner-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) ThrowErrno(name);
  path_ = name;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace tuner
