#include "common/device/library.h"

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>

#include "common/base/error.h"

namespace tuner {
namespace {

std::string Variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value == nullptr ? "" : value;
}

std::vector<std::string> Candidates(const LibrarySearch& search) {
  if (std::string file = Variable(search.variable); !file.empty()) return {std::move(file)};
  std::vector<fs::path> directories = search.preferred;
  directories.emplace_back();
  directories.insert(directories.end(), search.usual.begin(), search.usual.end());
  std::vector<std::string> files;
  for (const fs::path& directory : directories) {
    for (const std::string& name : search.names) files.push_back(directory / name);
  }
  return files;
}

std::vector<fs::path> Under(const std::vector<std::string>& root_variables, const fs::path& leaf) {
  std::vector<fs::path> directories;
  for (const std::string& name : root_variables) {
    if (const std::string root = Variable(name); !root.empty()) directories.push_back(root / leaf);
  }
  return directories;
}

}  // namespace

LibrarySearch InRocm(std::string what, std::string variable, std::vector<std::string> names) {
  return {.what = std::move(what),
          .variable = std::move(variable),
          .names = std::move(names),
          .preferred = Under({"ROCM_PATH"}, "lib"),
          .usual = {"/opt/rocm/lib"},
          .remedy = "Install ROCm 5, 6 or 7, set ROCM_PATH to where it is"};
}

LibrarySearch InCuda(std::string what, std::string variable, std::vector<std::string> names) {
  return {.what = std::move(what),
          .variable = std::move(variable),
          .names = std::move(names),
          .preferred = Under({"CUDA_PATH", "CUDA_HOME"}, "lib64"),
          .usual = {"/usr/local/cuda/lib64"},
          .remedy = "Install NVIDIA's driver and CUDA 12 or 13, set CUDA_PATH to where it is"};
}

Library::Library(const LibrarySearch& search)
    : advice_(fmt::format("{}, or set {} to the library's file.", search.remedy, search.variable)) {
  std::string attempts;
  for (const std::string& file : Candidates(search)) {
    handle_ = dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (handle_ != nullptr) return;
    // The loader names the file at fault, which may be one that `file` needs.
    const std::string reason = dlerror();
    attempts += "\n  " + (reason.starts_with(file) ? reason : file + ": " + reason);
  }
  throw Error("cannot load {}. Tried:{}\n{}", search.what, attempts, advice_);
}

fs::path Library::File() const {
  const link_map* map = nullptr;
  if (dlinfo(handle_, RTLD_DI_LINKMAP, &map) != 0) throw Error("dlinfo: {}", dlerror());
  return fs::weakly_canonical(map->l_name);
}

void* Library::Find(const char* symbol, bool required) const {
  void* address = dlsym(handle_, symbol);
  if (address == nullptr && required) {
    throw Error("{} lacks {}, so it is too old or another library. {}", File().string(), symbol,
                advice_);
  }
  return address;
}

}  // namespace tuner
