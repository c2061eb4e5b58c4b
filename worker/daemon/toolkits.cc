#include "worker/daemon/toolkits.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>

#include "worker/sandbox/rules.h"

namespace tuner {
namespace {

constexpr std::array kSystemFiles = {"/etc/ld.so.cache", "/etc/OpenCL", "/etc/os-release",
                                     "/usr/share", "/nix/store"};
constexpr std::array kUsualPrefixes = {
    "/", "/usr", "/usr/local", "/usr/local/cuda*", "/opt/rocm*", "/opt/rocm/core*", "/opt/amdgpu*"};
constexpr std::array kPrefixVariables = {"ROCM_PATH", "HIP_PATH",  "LLVM_PATH",
                                         "CUDA_PATH", "CUDA_HOME", "CONDA_PREFIX"};
constexpr std::array kPartsOfAPrefix = {
    "bin", "include", "lib", "lib64", "libexec", "etc/OpenCL", ".info", "share/hip", "share/libdrm",
    "share/miopen", "share/pocl", "amdgcn", "hip", "llvm", "nvvm", "targets",
    "x86_64-conda-linux-gnu",
    // ROCm 7 keeps its libraries' device code apart, and its runtime in a Python package of its
    // own.
    ".kpack", "../_rocm_sdk_core/lib",
    // NVIDIA's Python packages each have a prefix.
    "../cuda_runtime/include", "../cublas/lib", "../cuda_nvrtc/lib", "../cu13/lib"};
// They name folders of data.
constexpr std::array kDataVariables = {"TUNER_PCI_DEVICES", "HIP_DEVICE_LIB_PATH",
                                       "HIPBLASLT_TENSILE_LIBPATH", "ROCBLAS_TENSILE_LIBPATH",
                                       "MIOPEN_SYSTEM_DB_PATH"};

std::vector<fs::path> Split(const std::string& list) {
  std::istringstream stream(list);
  std::vector<fs::path> paths;
  for (std::string path; std::getline(stream, path, ':');) paths.emplace_back(path);
  return paths;
}

std::vector<fs::path> Lines(const fs::path& file) {
  std::ifstream stream(file);
  std::vector<fs::path> lines;
  for (std::string line; std::getline(stream, line);) lines.emplace_back(line);
  return lines;
}

// Empty if it is absent, or relative: a child has another working directory.
fs::path Resolve(const fs::path& path) {
  std::error_code absent;
  return path.is_absolute() ? fs::canonical(path, absent) : fs::path();
}

std::vector<fs::path> Entries(const fs::path& directory) {
  std::error_code unreadable;
  return {fs::directory_iterator(directory, unreadable), fs::directory_iterator()};
}

class Finder {
 public:
  void Add(const fs::path& path) {
    if (fs::path real = Resolve(path); !real.empty()) found_.insert(std::move(real));
  }

  void AddPrefix(const fs::path& prefix) {
    for (const char* part : kPartsOfAPrefix) Add(prefix / part);
  }

  void AddLibraryDirectory(const fs::path& path) {
    const fs::path directory = Resolve(path);
    if (directory.empty()) return;
    for (fs::path above = directory; above.has_relative_path(); above = above.parent_path()) {
      if (!Resolve(above / "conda-meta").empty()) AddPrefix(above);
    }
    const bool is_multiarch = directory.filename().string().ends_with("-linux-gnu");
    const fs::path lib = is_multiarch ? directory.parent_path() : directory;
    if (lib.filename() == "lib" || lib.filename() == "lib64") {
      AddPrefix(lib.parent_path());
      return;
    }
    // Tensile keeps its kernels beside the library.
    for (const char* kernels : {"hipblaslt/library", "rocblas/library"}) Add(directory / kernels);
    // Anything else may be kept in a directory of another name.
    for (const fs::path& entry : Entries(directory)) {
      const std::string name = entry.filename();
      if (name.ends_with(".so") || name.find(".so.") != std::string::npos) Add(entry);
    }
  }

  void AddLibrary(const fs::path& file) {
    if (Resolve(file).empty()) return;
    Add(file);
    AddLibraryDirectory(file.parent_path());
    AddLibraryDirectory(Resolve(file).parent_path());
  }

  // A library, an .icd file that names one, or a directory of such files.
  void AddOpenClDrivers(const fs::path& path) {
    if (path.extension() == ".icd") {
      Add(path);
      for (const fs::path& library : Lines(path)) AddLibrary(library);
    } else if (std::error_code absent; fs::is_directory(path, absent)) {
      Add(path);
      for (const fs::path& entry : Entries(path)) {
        if (entry.extension() == ".icd") AddOpenClDrivers(entry);
      }
    } else {
      AddLibrary(path);
    }
  }

  const std::set<fs::path>& found() const { return found_; }

 private:
  std::set<fs::path> found_;
};

}  // namespace

std::set<fs::path> FindPrograms(const std::string& path) {
  Finder finder;
  for (const char* pattern :
       {"/sbin", "/usr/sbin", "/etc/passwd", "/etc/group", "/etc/nsswitch.conf", "/etc/localtime",
        "/etc/python3*", "/etc/perl"}) {
    for (const fs::path& file : Glob(pattern)) finder.Add(file);
  }
  for (const fs::path& entry : Split(path)) {
    for (const fs::path& directory : {Resolve(entry), Resolve(entry / "python3").parent_path()}) {
      // Anything else may be kept in a directory of another name.
      if (directory.filename() != "bin") continue;
      finder.AddPrefix(directory.parent_path());
      finder.Add(directory.parent_path() / "pyvenv.cfg");
    }
  }
  return finder.found();
}

std::set<fs::path> FindToolkits(const std::map<std::string, std::string>& environment) {
  Finder finder;
  for (const char* path : kSystemFiles) finder.Add(path);
  for (const char* pattern : kUsualPrefixes) {
    for (const fs::path& prefix : Glob(pattern)) finder.AddPrefix(prefix);
  }
  for (const fs::path& file : Glob("/etc/ld.so.conf.d/*.conf")) {
    for (const fs::path& line : Lines(file)) finder.AddLibraryDirectory(line);
  }
  finder.AddOpenClDrivers("/etc/OpenCL/vendors");
  finder.Add(SiblingProgram("../lib"));

  for (const auto& [name, value] : environment) {
    for (const fs::path& path : Split(value)) {
      if (std::ranges::count(kPrefixVariables, name) > 0) {
        finder.AddPrefix(path);
      } else if (name == "LD_LIBRARY_PATH") {
        finder.AddLibraryDirectory(path);
      } else if (name.starts_with("TUNER_") && name.ends_with("_LIBRARY")) {
        finder.AddLibrary(path);
      } else if (name == "OCL_ICD_VENDORS" || name == "OCL_ICD_FILENAMES" ||
                 name == "OPENCL_VENDOR_PATH") {
        finder.AddOpenClDrivers(path);
      } else if (std::ranges::count(kDataVariables, name) > 0) {
        finder.Add(path);
      }
    }
  }
  return finder.found();
}

}  // namespace tuner
