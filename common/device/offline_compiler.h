#pragma once

// hipcc and nvcc, for sources that need standard headers or have host code beside their kernels.

#include <string>

#include "common/device/compiler.h"

namespace tuner {

// Such as "nvcc 13.0.88". Empty if this host has none for the back end.
std::string OfflineCompilerVersion(v1::Backend backend);

// As Compiler::Compile. A host without the compiler rejects the module, and says what to install.
v1::Binary CompileOffline(const v1::Module& module, const fs::path& root,
                          const v1::DeviceProfile& target, bool with_assembly);

}  // namespace tuner
