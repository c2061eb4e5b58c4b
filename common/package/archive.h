// Tar and zip archives, in memory. Nothing is ever unpacked to a file.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "common/base/files.h"

struct archive;

namespace tuner {

enum class ArchiveFormat { kTar, kZip };

// Calls `receive` for each regular file in the archive, which may be a pipe. Throws InputError with
// the reason alone.
void ReadArchive(const fs::path& path, ArchiveFormat format,
                 const std::function<void(std::string name, std::string bytes)>& receive);

// Equal entries give equal bytes. Nothing is compressed.
class ArchiveWriter {
 public:
  // Takes the archive in pieces of at most 1 MiB. Returns false to abandon it.
  using Sink = std::function<bool(std::string_view bytes)>;

  ArchiveWriter(ArchiveFormat format, Sink sink);
  ArchiveWriter(const ArchiveWriter&) = delete;
  ArchiveWriter& operator=(const ArchiveWriter&) = delete;

  void Add(const std::string& name, std::string_view bytes);
  // Holds only a little of the file at a time.
  void AddFile(const std::string& name, const fs::path& path);
  void Finish();

 private:
  void Begin(const std::string& name, size_t size);
  void Append(std::string_view bytes);
  void Check(long status) const;

  Sink sink_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
};

}  // namespace tuner
