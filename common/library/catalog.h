// The vendor's libraries that can compete, and where they are looked for.
#pragma once

#include <array>
#include <string_view>

#include "tuner/v1/device.pb.h"

namespace tuner {

struct VendorLibrary {
  // As in v1::Library.
  std::string_view name;
  v1::Backend backend;
  // If this environment variable is set, it names the library's file.
  const char* variable;
  // Its files are this, then a dot and a number from the newest down to the oldest that is known.
  std::string_view file;
  int newest;
  int oldest;
};

// Of those that do the same work, the first is what frameworks prefer.
inline constexpr std::array<VendorLibrary, 5> kVendorLibraries = {{
    {"hipblaslt", v1::BACKEND_HIP, "TUNER_HIPBLASLT_LIBRARY", "libhipblaslt.so", 1, 0},
    {"rocblas", v1::BACKEND_HIP, "TUNER_ROCBLAS_LIBRARY", "librocblas.so", 5, 3},
    {"miopen", v1::BACKEND_HIP, "TUNER_MIOPEN_LIBRARY", "libMIOpen.so", 1, 1},
    {"cublaslt", v1::BACKEND_CUDA, "TUNER_CUBLASLT_LIBRARY", "libcublasLt.so", 13, 12},
    {"cudnn", v1::BACKEND_CUDA, "TUNER_CUDNN_LIBRARY", "libcudnn.so", 9, 9},
}};

// Null if there is none of that name.
constexpr const VendorLibrary* FindVendorLibrary(std::string_view name) {
  for (const VendorLibrary& library : kVendorLibraries) {
    if (library.name == name) return &library;
  }
  return nullptr;
}

}  // namespace tuner
