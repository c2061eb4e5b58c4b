#include "client/backup_writer.h"

#include <fcntl.h>
#include <unistd.h>

#include "client/output_file.h"
#include "common/base/error.h"
#include "common/base/hash.h"

namespace tuner {
namespace {

// SQLite would apply a stray log to the new database.
void CheckUnused(const fs::path& file) {
  for (const char* suffix : {"", ".blobs", "-wal", "-journal"}) {
    const fs::path path = fs::path(file).concat(suffix);
    if (fs::exists(fs::symlink_status(path))) {
      throw InputError("{} exists, and a backup replaces nothing", path.string());
    }
  }
}

fs::path CheckedTarget(const fs::path& file) {
  CheckUnused(file);
  CheckOutput(file);
  return fs::absolute(file);
}

Descriptor Open(const fs::path& path, int flags) {
  Descriptor file(open(path.c_str(), flags | O_CLOEXEC, 0600));
  if (file.get() < 0) ThrowErrno(path.string());
  return file;
}

}  // namespace

BackupWriter::BackupWriter(const fs::path& file)
    : file_(CheckedTarget(file)),
      stage_(file_.parent_path()),
      database_(Open(stage_.path() / "database", O_WRONLY | O_CREAT)) {
  fs::create_directory(stage_.path() / "blobs", /*attributes=*/stage_.path());
}

void BackupWriter::Add(const v1::BackupPart& part) {
  bytes_ += part.data().size();
  if (part.blob().empty()) return WriteAll(database_.get(), part.data());
  blob_ += part.data();
  if (!part.ends_file()) return;
  // This also keeps the server from naming any other path.
  if (Hash(blob_) != part.blob()) {
    throw Error("the server's copy of blob {:.64} is damaged", part.blob());
  }
  WriteFile(stage_.path() / "blobs" / part.blob(), std::exchange(blob_, {}), Durability::kSynced);
  ++blobs_;
}

void BackupWriter::Finish() {
  if (fsync(database_.get()) != 0) ThrowErrno(file_.string());
  CheckUnused(file_);
  fs::rename(stage_.path() / "blobs", fs::path(file_).concat(".blobs"));
  fs::rename(stage_.path() / "database", file_);
  if (fsync(Open(file_.parent_path(), O_RDONLY).get()) != 0) ThrowErrno(file_.string());
}

}  // namespace tuner
