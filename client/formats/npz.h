// NumPy's .npz: a zip archive of .npy files, compressed or not.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "client/formats/npy.h"
#include "common/base/files.h"

namespace tuner {

// Each array's .npy bytes, by the name that np.load gives it. Throws InputError.
std::map<std::string, std::string> ReadNpz(const fs::path& path);

std::string EncodeNpz(const std::vector<std::pair<std::string, Array>>& arrays);

}  // namespace tuner
