#pragma once

#include "client/formats/input.h"
#include "common/base/files.h"
#include "tuner/v1/model.pb.h"

namespace tuner {

// Whether the file begins as a model does, or is one of the things that a failed download of a
// model leaves, which ReadModel then names. It never reads from a pipe.
bool ResemblesOnnx(const fs::path& path);

// A job with one piece of work, the model, timed cold. `settings` holds the input shapes and the
// precision. Throws InputError.
Input ReadModel(const fs::path& path, v1::Model settings);

}  // namespace tuner
