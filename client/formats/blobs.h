#pragma once

#include <map>
#include <string>
#include <utility>

#include "common/base/hash.h"

namespace tuner {

// The contents of the files that a job names, by hash.
using Blobs = std::map<std::string, std::string>;

// Returns the hash.
inline std::string AddBlob(Blobs& blobs, std::string content) {
  std::string hash = Hash(content);
  blobs[hash] = std::move(content);
  return hash;
}

}  // namespace tuner
