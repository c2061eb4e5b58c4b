#include "server/store/snapshot.h"

#include "server/store/database.h"

namespace tuner {

std::ifstream Snapshot(const fs::path& database) {
  // The temporary directory may be small, or in memory.
  const fs::path copy = fs::absolute(database).concat(".snapshot");
  fs::remove(copy);
  Database reader(database);

  // The write-ahead log grows for as long as the copy is being made.
  constexpr uint64_t kSpareBytes = 64 << 20;
  const uint64_t needed = reader.Bytes() + kSpareBytes;
  if (const uint64_t free = fs::space(database).available; free < needed) {
    throw Error("a backup needs {} MiB free beside {}, and there are {}", needed >> 20,
                database.string(), free >> 20);
  }
  try {
    reader.Query("VACUUM INTO ?", copy.string()).Next();
  } catch (const StoreError&) {
    fs::remove(copy);
    throw;
  }
  std::ifstream file(copy, std::ios::binary);
  fs::remove(copy);
  return file;
}

}  // namespace tuner
