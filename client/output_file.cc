#include "client/output_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>

#include "common/base/error.h"

namespace tuner {
namespace {

// Replacing a link, a pipe or /dev/stdout by a new file would not be what the user asked for.
bool IsWrittenInPlace(const fs::path& path) {
  std::error_code missing;
  const fs::file_status status = fs::symlink_status(path, missing);
  return fs::exists(status) && !fs::is_regular_file(status);
}

}  // namespace

void CheckOutput(const fs::path& path, const std::vector<fs::path>& inputs) {
  // Empty for a pipe, which has no such name.
  const auto resolved = [](const fs::path& file) {
    std::error_code unnamed;
    return fs::weakly_canonical(fs::absolute(file), unnamed);
  };
  for (const fs::path& input : inputs) {
    if (!input.empty() && !resolved(path).empty() && resolved(input) == resolved(path)) {
      throw InputError("--output would overwrite {}", input.string());
    }
  }
  const auto require = [&](const fs::path& what, int permissions) {
    if (access(what.c_str(), permissions) == 0) return;
    throw InputError("cannot write {}: {}", path.string(), std::strerror(errno));
  };
  std::error_code missing;
  if (!path.has_filename() || fs::is_directory(path, missing)) {
    throw InputError("cannot write {}: it is a folder", path.string());
  }
  if (IsWrittenInPlace(path) || fs::exists(path, missing)) require(path, W_OK);
  if (!IsWrittenInPlace(path)) require(fs::absolute(path).parent_path() / ".", W_OK | X_OK);
}

void SaveOutput(const fs::path& path, std::string_view bytes) {
  if (!IsWrittenInPlace(path)) return WriteFile(path, bytes, Durability::kSynced);
  const Descriptor file(open(path.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
  if (file.get() < 0) ThrowErrno(path.string());
  WriteAll(file.get(), bytes);
}

}  // namespace tuner
