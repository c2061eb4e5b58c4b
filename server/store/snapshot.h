#pragma once

#include <fstream>

#include "common/base/files.h"

namespace tuner {

// A compact copy of what `database` has committed, in a file that goes when it is closed. It does
// not hold up the writer. Throws an Error if the copy might fill the database's disk. Only one may
// be made at a time.
std::ifstream Snapshot(const fs::path& database);

}  // namespace tuner
