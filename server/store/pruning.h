#pragma once

#include <cstdint>
#include <functional>

#include "server/store/blob_store.h"
#include "server/store/store.h"

namespace tuner {

struct Pruned {
  uint64_t jobs = 0;
  uint64_t trials = 0;
  BlobStore::Swept blobs;
  // 0 in a dry run.
  uint64_t database_bytes = 0;
};

// Runs one short step on the thread that owns the store, and commits it.
using StoreTurn = std::function<void(const std::function<void(Store&)>& step)>;

// Removes the jobs that ended by `ended_by`, a Unix time, with their trials and with the searches
// and blobs that nothing else needs, and shrinks the file. It keeps winners, and any job whose
// search a running or paused job continues. A job vanishes in one step, and if the pruning is cut
// short, the next one frees the rest. Only one may run at a time.
Pruned Prune(const fs::path& database, BlobStore& blobs, const StoreTurn& turn, int64_t ended_by,
             bool dry_run);

}  // namespace tuner
