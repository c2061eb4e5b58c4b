#pragma once

#include <string>
#include <vector>

#include "common/base/files.h"
#include "tuner/v1/tuner_service.pb.h"

namespace tuner {

// A CSV file of measured configurations: a column for each parameter, `time_ms`, and optionally
// `status` and `compile_ms`.
struct SpaceFile {
  v1::RecordedSpace space;
  // As the file has them. `rows` are in the order of the space's.
  std::string header;
  std::vector<std::string> rows;
};

// Also reads T4 results and Kernel Tuner caches, whole or cut short. Any of the three may be
// gzipped. Throws InputError.
SpaceFile ReadSpaceFile(const fs::path& path);

}  // namespace tuner
