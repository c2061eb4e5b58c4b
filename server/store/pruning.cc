#include "server/store/pruning.h"

#include <algorithm>

#include "common/base/hash.h"

namespace tuner {
namespace {

using google::protobuf::FieldDescriptor;

// A step takes a few milliseconds.
constexpr int64_t kRowsAStep = 1000;

// The ids in a range that may go.
constexpr const char* kOldJobs = R"sql(
  SELECT id FROM jobs WHERE id BETWEEN ? AND ? AND (ended_unix_seconds <= ? OR state = 'pruned')
  AND NOT EXISTS (
    SELECT 1 FROM tasks AS own
    CROSS JOIN tasks AS other ON other.search = own.search
    CROSS JOIN jobs AS heir ON heir.id = other.job
    WHERE own.job = jobs.id AND heir.ended_unix_seconds IS NULL)
)sql";

// Every text that has a hash's form, so that no new field can be forgotten here.
void CollectHashes(const google::protobuf::Message& message, std::set<std::string>& hashes) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    const bool many = field->is_repeated();
    for (int i = 0; i < (many ? reflection.FieldSize(message, field) : 1); ++i) {
      if (field->cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE) {
        CollectHashes(many ? reflection.GetRepeatedMessage(message, field, i)
                           : reflection.GetMessage(message, field),
                      hashes);
      } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
        const std::string text = many ? reflection.GetRepeatedString(message, field, i)
                                      : reflection.GetString(message, field);
        if (IsHash(text)) hashes.insert(text);
      }
    }
  }
}

class Pruner {
 public:
  Pruner(const fs::path& database, const StoreTurn& turn) : reader_(database), turn_(turn) {}

  std::vector<uint64_t> OldJobs(int64_t ended_by) {
    return reader_.Query(kOldJobs, 0, INT64_MAX, ended_by).Ids();
  }

  uint64_t CountTrials(uint64_t job) {
    return reader_.Query("SELECT count(*) FROM trials WHERE job = ?", job).Number();
  }

  // False if the job has been resumed, or gained an heir, since it was listed.
  bool Hide(uint64_t job, int64_t ended_by) {
    return Step([&](Database& database) {
      if (database.Query(kOldJobs, job, job, ended_by).Ids().empty()) return false;
      database.Change("UPDATE jobs SET state = 'pruned' WHERE id = ?", job);
      database.Change("DELETE FROM tasks WHERE job = ?", job);
      database.Change("DELETE FROM specs WHERE job = ?", job);
      return true;
    });
  }

  void Erase(uint64_t job) {
    while (Step([&](Database& database) {
      database.Change(
          "DELETE FROM trials WHERE id IN (SELECT id FROM trials WHERE job = ? LIMIT ?)", job,
          kRowsAStep);
      if (database.Query("SELECT 1 FROM trials WHERE job = ?", job).Next()) return true;
      database.Change("DELETE FROM jobs WHERE id = ?", job);
      return false;
    })) {
    }
  }

  void EraseOrphanedSearches() {
    const int64_t last = reader_.Query("SELECT max(id) FROM searches").Number();
    for (int64_t first = 0; first <= last; first += kRowsAStep) {
      turn_([&](Store& store) {
        store.database().Change(
            "DELETE FROM searches WHERE id >= ? AND id < ? "
            "AND NOT EXISTS (SELECT 1 FROM tasks WHERE search = searches.id) "
            "AND NOT EXISTS (SELECT 1 FROM trials WHERE search = searches.id) "
            "AND NOT EXISTS (SELECT 1 FROM winners WHERE search = searches.id)",
            first, first + kRowsAStep);
      });
    }
  }

  // Returns by how many bytes.
  uint64_t Shrink() {
    constexpr int64_t kPagesAStep = 256;
    const int64_t pages = reader_.Query("PRAGMA freelist_count").Number();
    for (int64_t freed = 0; freed < pages; freed += kPagesAStep) {
      turn_([&](Store& store) {
        store.database().Execute(fmt::format("PRAGMA incremental_vacuum({})", kPagesAStep));
      });
    }
    // Only a checkpoint cuts the file. This one waits for nobody, and holds up nobody.
    reader_.Execute("PRAGMA wal_checkpoint(PASSIVE)");
    return pages * reader_.Query("PRAGMA page_size").Number();
  }

  // `gone` is ascending.
  std::set<std::string> HashesOfAllBut(const std::vector<uint64_t>& gone) {
    std::set<std::string> hashes;
    for (Rows rows = reader_.Query("SELECT job, spec FROM specs"); rows.Next();) {
      if (!std::ranges::binary_search(gone, static_cast<uint64_t>(rows.Integer(0)))) {
        CollectHashes(rows.Parse<v1::JobSpec>(1), hashes);
      }
    }
    return hashes;
  }

 private:
  bool Step(const std::function<bool(Database&)>& step) {
    bool result = false;
    turn_([&](Store& store) { result = step(store.database()); });
    return result;
  }

  Database reader_;
  const StoreTurn& turn_;
};

}  // namespace

Pruned Prune(const fs::path& database, BlobStore& blobs, const StoreTurn& turn, int64_t ended_by,
             bool dry_run) {
  Pruner pruner(database, turn);
  Pruned pruned;
  std::vector<uint64_t> gone;
  for (const uint64_t job : pruner.OldJobs(ended_by)) {
    if (!dry_run && !pruner.Hide(job, ended_by)) continue;
    gone.push_back(job);
    pruned.trials += pruner.CountTrials(job);
    if (!dry_run) pruner.Erase(job);
  }
  pruned.jobs = gone.size();
  std::ranges::sort(gone);
  pruned.blobs = blobs.Sweep(pruner.HashesOfAllBut(gone), dry_run);
  if (dry_run) return pruned;
  pruner.EraseOrphanedSearches();
  pruned.database_bytes = pruner.Shrink();
  return pruned;
}

}  // namespace tuner
