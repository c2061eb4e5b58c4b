#pragma once

#include "server/store/database.h"

namespace tuner {

// Creates the tables, or brings an older database up to date. Throws InputError, having changed
// nothing, for a newer database or another program's.
void OpenSchema(Database& database, const fs::path& path);

}  // namespace tuner
