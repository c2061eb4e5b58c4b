#include "worker/daemon/named_libraries.h"

#include <algorithm>
#include <iterator>
#include <string_view>

#include "common/base/error.h"
#include "common/library/catalog.h"

namespace tuner {
namespace {

using Variables = std::map<std::string, std::string>;

// Sorted, and empty if it is no folder.
std::vector<fs::path> Entries(const fs::path& folder) {
  std::error_code absent;
  std::vector<fs::path> entries(fs::directory_iterator(folder, absent), {});
  std::ranges::sort(entries);
  return entries;
}

// The folder may be a prefix. PyTorch for CUDA, or for a recent ROCm, keeps the libraries in
// packages beside its own.
std::vector<fs::path> FilesUnder(const fs::path& folder) {
  std::vector<fs::path> folders = {folder, folder / "lib", folder / "lib64"};
  for (const fs::path& torch : {folder, folder.parent_path()}) {
    if (torch.filename() != "torch") continue;
    for (const fs::path& package : Entries(torch.parent_path() / "nvidia")) {
      folders.push_back(package / "lib");
    }
    for (const fs::path& package : Entries(torch.parent_path())) {
      const std::string name = package.filename();
      if (name == "_rocm_sdk_core" || name.starts_with("_rocm_sdk_libraries"))
        folders.push_back(package / "lib");
    }
  }
  std::vector<fs::path> files;
  for (const fs::path& each : folders) std::ranges::copy(Entries(each), std::back_inserter(files));
  return files;
}

// Python's packages may put a hash into the name: "librocblas-1a2b3c4d.so.4".
bool Take(const std::vector<fs::path>& files, std::string_view name, const char* variable,
          Variables& variables) {
  const std::string hashed = std::string(name.substr(0, name.find('.'))) + "-";
  const auto file = std::ranges::find_if(files, [&](const fs::path& path) {
    const std::string own = path.filename();
    return own.starts_with(name) ||
           (own.starts_with(hashed) && own.find(".so") == hashed.size() + 8);
  });
  if (file != files.end()) variables.emplace(variable, *file);
  return file != files.end();
}

// Streams mean nothing to a second HIP runtime, so one that comes with the libraries serves all.
bool TakeRuntime(const std::vector<fs::path>& files, Variables& variables) {
  if (!Take(files, "libamdhip64.so", "TUNER_HIP_LIBRARY", variables)) return false;
  Take(files, "libhiprtc.so", "TUNER_HIPRTC_LIBRARY", variables);
  return true;
}

}  // namespace

Variables VariablesForLibraries(const std::vector<fs::path>& paths) {
  Variables variables;
  for (const fs::path& given : paths) {
    std::error_code error;
    const fs::path real = fs::canonical(given, error);
    if (error) throw InputError("--library {}: {}", given.string(), error.message());
    const bool is_folder = fs::is_directory(real);
    const std::vector<fs::path> files =
        is_folder ? FilesUnder(real) : std::vector{fs::absolute(given)};
    bool found = TakeRuntime(files, variables);
    for (const VendorLibrary& library : kVendorLibraries) {
      if (!Take(files, library.file, library.variable, variables)) continue;
      found = true;
      if (!is_folder && library.backend == v1::BACKEND_HIP)
        TakeRuntime(Entries(real.parent_path()), variables);
    }
    if (!found) {
      throw InputError("--library {}: it {} hipBLASLt, rocBLAS, MIOpen, cuBLASLt and cuDNN",
                       given.string(), is_folder ? "holds none of" : "is named like none of");
    }
  }
  return variables;
}

}  // namespace tuner
