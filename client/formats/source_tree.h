#pragma once

#include <vector>

#include "client/formats/blobs.h"
#include "common/base/files.h"
#include "tuner/v1/program.pb.h"

namespace tuner {

struct SourceFiles {
  fs::path main;
  // Headers that no #include line spells out.
  std::vector<fs::path> extra;
  std::vector<fs::path> include_directories;
};

// Reads the files and all that they include, and names them from one root, so that the same
// #include lines work on a worker. It runs no preprocessor: it follows every #include line whose
// file exists, and leaves the others to the compiler. Throws InputError.
v1::SourceTree CollectSources(const SourceFiles& files, Blobs& blobs);

}  // namespace tuner
