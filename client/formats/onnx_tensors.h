#pragma once

#include <optional>
#include <string>

#include "common/base/files.h"

namespace onnx {
class TensorProto;
}

namespace tuner {

// Removes a tensor's elements from whichever of ONNX's three places holds them, and returns their
// little-endian bytes. Returns nothing, and leaves them, where they have no such form, as with
// strings. `folder` is canonical, and external data must lie inside it. Throws InputError.
std::optional<std::string> TakeElements(onnx::TensorProto& tensor, const fs::path& folder);

}  // namespace tuner
