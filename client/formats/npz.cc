#include "client/formats/npz.h"

#include "common/base/error.h"
#include "common/package/archive.h"

namespace tuner {
namespace {

constexpr std::string_view kSuffix = ".npy";

}  // namespace

std::map<std::string, std::string> ReadNpz(const fs::path& path) {
  std::error_code missing;
  if (fs::is_directory(path, missing) || missing) {
    throw InputError("{}: {}", path.string(), missing ? missing.message() : "it is a folder");
  }
  std::map<std::string, std::string> files;
  try {
    ReadArchive(path, ArchiveFormat::kZip, [&](std::string name, std::string bytes) {
      if (name.ends_with(kSuffix)) name.resize(name.size() - kSuffix.size());
      files[name] = std::move(bytes);
    });
  } catch (const InputError& error) {
    throw InputError(
        "{} is not an .npz archive, or is damaged ({}); write it with np.savez(file, NAME=array)",
        path.string(), error.what());
  }
  return files;
}

std::string EncodeNpz(const std::vector<std::pair<std::string, Array>>& arrays) {
  std::string file;
  ArchiveWriter writer(ArchiveFormat::kZip, [&](std::string_view bytes) {
    file += bytes;
    return true;
  });
  for (const auto& [name, array] : arrays)
    writer.Add(name + std::string(kSuffix), EncodeArray(array));
  writer.Finish();
  return file;
}

}  // namespace tuner
