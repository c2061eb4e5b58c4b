// A job's results, from the file that `tune --output` writes or from a server.
#pragma once

#include <string>
#include <vector>

#include "client/session.h"
#include "tuner/v1/status.pb.h"

namespace tuner {

struct Records {
  // Without its tasks.
  v1::JobStatus job;
  std::vector<v1::Record> tasks;
};

Records FetchRecords(Session& session, uint64_t job);

// Throws InputError if it is no such file, or one that is too old to hold its tasks' work.
Records ReadRecords(const fs::path& path);

// `source` is a job's number or a file's path.
Records LoadRecords(Session& session, const std::string& source);

}  // namespace tuner
