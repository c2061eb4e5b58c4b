#include "common/package/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <cstring>
#include <fstream>
#include <utility>

#include "common/base/error.h"
#include "common/data/elements.h"

namespace tuner {
namespace {

constexpr int kBlockBytes = 1 << 20;

const char* Reason(archive* failed) {
  const char* text = archive_error_string(failed);
  return text != nullptr ? text : "it is cut short";
}

// libarchive converts names to the thread's character set, and drops those that it cannot.
class Utf8Locale {
 public:
  Utf8Locale() : utf8_(newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr)), before_(uselocale(utf8_)) {}
  ~Utf8Locale() {
    uselocale(before_);
    if (utf8_ != nullptr) freelocale(utf8_);
  }

 private:
  locale_t utf8_;
  locale_t before_;
};

// A damaged header may claim any size, so memory is touched only as the data arrives.
std::string ReadEntry(archive* reader, archive_entry* entry) {
  const auto too_large = [] { return InputError("an entry is too large"); };
  if (static_cast<uint64_t>(archive_entry_size(entry)) > kMaxBlobBytes) throw too_large();
  std::string bytes;
  bytes.reserve(archive_entry_size(entry));
  const void* block = nullptr;
  size_t size = 0;
  la_int64_t offset = 0;
  for (int status = 0;
       (status = archive_read_data_block(reader, &block, &size, &offset)) != ARCHIVE_EOF;) {
    if (status != ARCHIVE_OK) throw InputError("{}", Reason(reader));
    if (bytes.size() + size > kMaxBlobBytes) throw too_large();
    bytes.append(static_cast<const char*>(block), size);
  }
  return bytes;
}

}  // namespace

void ReadArchive(const fs::path& path, ArchiveFormat format,
                 const std::function<void(std::string name, std::string bytes)>& receive) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.get() < 0) throw InputError("{}", std::strerror(errno));
  const Utf8Locale locale;
  const std::unique_ptr<archive, int (*)(archive*)> reader(archive_read_new(), archive_read_free);
  if (format == ArchiveFormat::kTar) {
    archive_read_support_format_tar(reader.get());
  } else {
    archive_read_support_format_zip(reader.get());
  }
  if (archive_read_open_fd(reader.get(), file.get(), kBlockBytes) != ARCHIVE_OK) {
    throw InputError("{}", Reason(reader.get()));
  }
  archive_entry* entry = nullptr;
  for (int status = 0; (status = archive_read_next_header(reader.get(), &entry)) != ARCHIVE_EOF;) {
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) {
      throw InputError("{}", Reason(reader.get()));
    }
    if (archive_entry_filetype(entry) != AE_IFREG) continue;
    const char* name = archive_entry_pathname(entry);
    receive(name != nullptr ? name : "", ReadEntry(reader.get(), entry));
  }
}

ArchiveWriter::ArchiveWriter(ArchiveFormat format, Sink sink)
    : sink_(std::move(sink)), archive_(archive_write_new(), [](archive* writer) {
        // Otherwise an abandoned archive would be given a proper end.
        archive_write_fail(writer);
        return archive_write_free(writer);
      }) {
  if (format == ArchiveFormat::kTar) {
    Check(archive_write_set_format_ustar(archive_.get()));
  } else {
    Check(archive_write_set_format_zip(archive_.get()));
    Check(archive_write_zip_set_compression_store(archive_.get()));
  }
  Check(archive_write_set_bytes_per_block(archive_.get(), kBlockBytes));
  Check(archive_write_set_bytes_in_last_block(archive_.get(), 1));
  const auto write = [](archive*, void* to, const void* bytes, size_t size) -> la_ssize_t {
    const bool taken = (*static_cast<Sink*>(to))({static_cast<const char*>(bytes), size});
    return taken ? static_cast<la_ssize_t>(size) : -1;
  };
  Check(archive_write_open(archive_.get(), &sink_, nullptr, write, nullptr));
}

void ArchiveWriter::Add(const std::string& name, std::string_view bytes) {
  Begin(name, bytes.size());
  Append(bytes);
}

void ArchiveWriter::AddFile(const std::string& name, const fs::path& path) {
  size_t left = fs::file_size(path);
  Begin(name, left);
  std::ifstream file(path, std::ios::binary);
  for (std::string block; left > 0; left -= block.size()) {
    block.resize(std::min<size_t>(left, kBlockBytes));
    if (!file.read(block.data(), static_cast<std::streamsize>(block.size()))) {
      throw Error("cannot read {}", path.string());
    }
    Append(block);
  }
}

void ArchiveWriter::Finish() { Check(archive_write_close(archive_.get())); }

void ArchiveWriter::Begin(const std::string& name, size_t size) {
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                       archive_entry_free);
  const Utf8Locale locale;
  archive_entry_set_pathname(entry.get(), name.c_str());
  archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
  archive_entry_set_size(entry.get(), static_cast<la_int64_t>(size));
  Check(archive_write_header(archive_.get(), entry.get()));
}

void ArchiveWriter::Append(std::string_view bytes) {
  while (!bytes.empty()) {
    const la_ssize_t written = archive_write_data(archive_.get(), bytes.data(), bytes.size());
    Check(written > 0 ? written : ARCHIVE_FATAL);
    bytes.remove_prefix(written);
  }
}

void ArchiveWriter::Check(long status) const {
  if (status < ARCHIVE_OK) throw Error("cannot write an archive: {}", Reason(archive_.get()));
}

}  // namespace tuner
