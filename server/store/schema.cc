#include "server/store/schema.h"

#include <array>

namespace tuner {
namespace {

// "TUNR".
constexpr int64_t kApplicationId = 0x54554e52;

// Entry N takes a database from version N to N + 1. A released entry never changes. Each BLOB is a
// message of tuner.v1; the plain columns beside it are for look-ups and for people.
constexpr std::array kMigrations = {R"sql(
  CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    state TEXT NOT NULL,
    -- What its time budget has used, divided by its tasks.
    search_seconds_a_task REAL NOT NULL DEFAULT 0,
    status BLOB NOT NULL,  -- JobStatus, without its tasks
    -- NULL while the job is running or paused. A job in the state 'pruned' is gone, but for trials
    -- that are still being deleted.
    ended_unix_seconds INTEGER
  );
  CREATE INDEX jobs_by_state ON jobs (state);

  -- Apart from `jobs`, whose rows are rewritten every second.
  CREATE TABLE specs (
    job INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    spec BLOB NOT NULL  -- JobSpec
  );

  -- One problem on one device model and toolchain. A repeated job continues the same search.
  CREATE TABLE searches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL,
    family TEXT NOT NULL,
    lineage BLOB NOT NULL  -- Lineage
  );
  CREATE INDEX searches_by_key ON searches (key);
  CREATE INDEX searches_by_family ON searches (family);

  CREATE TABLE tasks (
    job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    position INTEGER NOT NULL,
    name TEXT NOT NULL,
    search INTEGER REFERENCES searches,
    status BLOB NOT NULL,  -- TaskStatus
    PRIMARY KEY (job, position)
  );
  CREATE INDEX tasks_by_search ON tasks (search);

  CREATE TABLE trials (
    id INTEGER PRIMARY KEY,
    job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    search INTEGER NOT NULL REFERENCES searches,
    config TEXT NOT NULL,
    outcome TEXT NOT NULL,
    time_us REAL,
    trial BLOB NOT NULL  -- Trial
  );
  CREATE INDEX trials_by_job ON trials (job);
  CREATE INDEX trials_by_search ON trials (search);

  -- The latest verified result for each piece of work, device model and timing mode.
  CREATE TABLE winners (
    identity TEXT PRIMARY KEY,
    job INTEGER NOT NULL,
    search INTEGER NOT NULL REFERENCES searches,
    name TEXT NOT NULL,
    device TEXT NOT NULL,
    config TEXT NOT NULL,
    time_us REAL NOT NULL,
    status BLOB NOT NULL  -- TaskStatus
  );
  CREATE INDEX winners_by_search ON winners (search);
)sql"};

}  // namespace

void OpenSchema(Database& database, const fs::path& path) {
  const int64_t version = database.Query("PRAGMA user_version").Number();
  const bool is_new =
      version == 0 && database.Query("SELECT count(*) FROM sqlite_master").Number() == 0;
  if (!is_new && database.Query("PRAGMA application_id").Number() != kApplicationId) {
    throw InputError("{} is another program's database", path.string());
  }
  if (std::cmp_greater(version, kMigrations.size())) {
    throw InputError("{} has format {}, from a newer release; this one reads formats up to {}",
                     path.string(), version, kMigrations.size());
  }
  // Pruning gives pages back in steps. Only an empty file can take up that mode.
  if (is_new) database.Execute("PRAGMA auto_vacuum = INCREMENTAL");
  // FULL, since an acknowledged result must also survive a power cut.
  database.Execute(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; "
      "PRAGMA journal_size_limit = 8388608; PRAGMA secure_delete = OFF");
  for (size_t next = version; next < kMigrations.size(); ++next) {
    database.Execute(
        fmt::format("BEGIN; {} PRAGMA application_id = {}; PRAGMA user_version = {}; COMMIT",
                    kMigrations[next], kApplicationId, next + 1));
  }
}

}  // namespace tuner
