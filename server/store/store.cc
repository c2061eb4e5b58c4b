#include "server/store/store.h"

#include <algorithm>

#include "common/data/names.h"
#include "server/store/schema.h"

namespace tuner {
namespace {

std::vector<Store::StoredTrial> Trials(Rows rows) {
  std::vector<Store::StoredTrial> trials;
  while (rows.Next()) {
    trials.push_back(
        {rows.Integer(0), static_cast<uint64_t>(rows.Integer(1)), rows.Parse<v1::Trial>(2)});
  }
  return trials;
}

template <typename Message>
Message OfJob(Rows rows, uint64_t job) {
  if (!rows.Next()) throw InputError("there is no job {}", job);
  return rows.Parse<Message>(0);
}

}  // namespace

Store::Store(const fs::path& path) : database_(path) { OpenSchema(database_, path); }

uint64_t Store::AddJob(const v1::JobSpec& spec, v1::JobStatus status) {
  const uint64_t job =
      database_.Change("INSERT INTO jobs (name, state, status) VALUES (?, '', x'')", status.name());
  database_.Change("INSERT INTO specs VALUES (?, ?)", job, spec);
  for (int position = 0; position < status.tasks_size(); ++position) {
    database_.Change("INSERT INTO tasks VALUES (?, ?, ?, NULL, ?)", job, position,
                     status.tasks(position).name(), status.tasks(position));
  }
  status.set_id(job);
  status.clear_tasks();
  SaveJob(status, 0);
  return job;
}

void Store::SaveJob(const v1::JobStatus& status, double search_seconds_a_task) {
  const bool has_ended = status.state() != v1::STATE_RUNNING && status.state() != v1::STATE_PAUSED;
  database_.Change(
      "UPDATE jobs SET state = ?, search_seconds_a_task = ?, "
      "ended_unix_seconds = iif(?, strftime('%s'), NULL), status = ? WHERE id = ?",
      Name(status.state()), search_seconds_a_task, has_ended, status, status.id());
}

void Store::SaveTask(uint64_t job, int position, const v1::TaskStatus& status) {
  database_.Change("UPDATE tasks SET name = ?, status = ? WHERE job = ? AND position = ?",
                   status.name(), status, job, position);
}

v1::JobStatus Store::LoadJob(uint64_t job) {
  auto status = OfJob<v1::JobStatus>(
      database_.Query("SELECT status FROM jobs WHERE id = ? AND state != 'pruned'", job), job);
  Rows tasks = database_.Query("SELECT status FROM tasks WHERE job = ? ORDER BY position", job);
  while (tasks.Next()) *status.add_tasks() = tasks.Parse<v1::TaskStatus>(0);
  return status;
}

v1::JobSpec Store::LoadSpec(uint64_t job) {
  return OfJob<v1::JobSpec>(database_.Query("SELECT spec FROM specs WHERE job = ?", job), job);
}

std::vector<uint64_t> Store::Jobs() {
  return database_.Query("SELECT id FROM jobs WHERE state != 'pruned' ORDER BY id").Ids();
}

std::vector<uint64_t> Store::RunningJobs() {
  return database_.Query("SELECT id FROM jobs WHERE state = ? ORDER BY id", Name(v1::STATE_RUNNING))
      .Ids();
}

int64_t Store::JoinSearch(uint64_t job, int position, const std::string& key,
                          const std::string& family, const v1::Lineage& lineage, bool fresh) {
  std::vector<uint64_t> found =
      database_
          .Query(
              "SELECT id FROM tasks JOIN searches ON id = search WHERE job = ? AND "
              "position = ? AND key = ?",
              job, position, key)
          .Ids();
  if (found.empty() && !fresh) {
    found = database_.Query("SELECT id FROM searches WHERE key = ? ORDER BY id DESC LIMIT 1", key)
                .Ids();
  }
  const int64_t search =
      found.empty()
          ? database_.Change("INSERT INTO searches VALUES (NULL, ?, ?, ?)", key, family, lineage)
          : static_cast<int64_t>(found.front());
  database_.Change("UPDATE tasks SET search = ? WHERE job = ? AND position = ?", search, job,
                   position);
  return search;
}

double Store::EarlierSeconds(int64_t search, uint64_t job) {
  Rows rows = database_.Query(
      "SELECT total(search_seconds_a_task) FROM tasks JOIN jobs ON id = job "
      "WHERE search = ? AND job != ?",
      search, job);
  rows.Next();
  return rows.Real(0);
}

double Store::SearchSecondsATask(uint64_t job) {
  Rows rows = database_.Query("SELECT total(search_seconds_a_task) FROM jobs WHERE id = ?", job);
  rows.Next();
  return rows.Real(0);
}

std::vector<Store::Relative> Store::Relatives(const std::string& family, uint64_t job) {
  Rows rows = database_.Query(
      "SELECT id, lineage FROM searches WHERE family = ? "
      "AND NOT EXISTS (SELECT 1 FROM tasks WHERE search = searches.id AND job = ?) "
      "AND EXISTS (SELECT 1 FROM trials WHERE search = searches.id LIMIT 1 OFFSET 7) "
      "ORDER BY id DESC LIMIT 2000",
      family, job);
  std::vector<Relative> relatives;
  while (rows.Next()) relatives.push_back({rows.Integer(0), rows.Parse<v1::Lineage>(1)});
  return relatives;
}

int64_t Store::AddTrial(uint64_t job, int64_t search, const v1::Trial& trial) {
  const v1::Verdict& verdict = trial.verdict();
  return database_.Change(
      "INSERT INTO trials VALUES (NULL, ?, ?, ?, ?, ?, ?)", job, search, Describe(trial.config()),
      Name(verdict.outcome()),
      verdict.outcome() == v1::OUTCOME_OK ? std::optional(verdict.time_us()) : std::nullopt, trial);
}

void Store::Disqualify(int64_t trial, v1::Outcome outcome, const std::string& detail) {
  for (StoredTrial& stored :
       Trials(database_.Query("SELECT id, job, trial FROM trials WHERE id = ?", trial))) {
    v1::Verdict& verdict = *stored.trial.mutable_verdict();
    verdict.set_outcome(outcome);
    verdict.set_detail(detail);
    verdict.clear_time_us();
    database_.Change("UPDATE trials SET outcome = ?, time_us = NULL, trial = ? WHERE id = ?",
                     Name(outcome), stored.trial, trial);
  }
  database_.Change(
      "DELETE FROM winners WHERE (search, config) = (SELECT search, config FROM trials WHERE id = "
      "?)",
      trial);
}

std::vector<Store::StoredTrial> Store::SearchTrials(int64_t search, int64_t limit) {
  std::vector<StoredTrial> trials = Trials(
      database_.Query("SELECT id, job, trial FROM trials WHERE search = ? ORDER BY id DESC LIMIT ?",
                      search, limit));
  std::ranges::reverse(trials);
  return trials;
}

std::vector<Store::StoredTrial> Store::SearchPage(int64_t search, int64_t after, int64_t limit) {
  return Trials(database_.Query(
      "SELECT id, job, trial FROM trials WHERE search = ? AND id > ? "
      "AND job NOT IN (SELECT id FROM jobs WHERE state = 'pruned') ORDER BY id LIMIT ?",
      search, after, limit));
}

std::vector<Store::StoredTrial> Store::JobTrials(uint64_t job, int64_t after, int64_t limit) {
  return Trials(database_.Query(
      "SELECT id, job, trial FROM trials WHERE job = ? AND id > ? ORDER BY id LIMIT ?", job, after,
      limit));
}

void Store::SaveWinner(const std::string& identity, uint64_t job, int64_t search,
                       const v1::TaskStatus& task) {
  database_.Change("REPLACE INTO winners VALUES (?, ?, ?, ?, ?, ?, ?, ?)", identity, job, search,
                   task.name(), task.device().profile().name(), Describe(task.best().config()),
                   task.best().time_us(), task);
}

std::optional<v1::TaskStatus> Store::FindWinner(const std::string& identity) {
  Rows rows = database_.Query("SELECT status FROM winners WHERE identity = ?", identity);
  if (!rows.Next()) return std::nullopt;
  return rows.Parse<v1::TaskStatus>(0);
}

std::vector<std::pair<uint64_t, v1::TaskStatus>> Store::Winners() {
  Rows rows = database_.Query("SELECT job, status FROM winners ORDER BY name, device, job");
  std::vector<std::pair<uint64_t, v1::TaskStatus>> winners;
  while (rows.Next()) winners.emplace_back(rows.Integer(0), rows.Parse<v1::TaskStatus>(1));
  return winners;
}

}  // namespace tuner
