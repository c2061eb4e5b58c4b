#include "server/store/database.h"

#include <sqlite3.h>

namespace tuner {

Rows::Rows(Rows&& other) noexcept
    : database_(other.database_), statement_(std::exchange(other.statement_, nullptr)) {}

Rows::~Rows() { sqlite3_reset(statement_); }

bool Rows::Next() {
  const int code = sqlite3_step(statement_);
  if (code != SQLITE_ROW && code != SQLITE_DONE) database_.Check(code);
  return code == SQLITE_ROW;
}

int64_t Rows::Number() {
  Next();
  return Integer(0);
}

std::vector<uint64_t> Rows::Ids() {
  std::vector<uint64_t> ids;
  while (Next()) ids.push_back(Integer(0));
  return ids;
}

bool Rows::IsNull(int column) const {
  return sqlite3_column_type(statement_, column) == SQLITE_NULL;
}
int64_t Rows::Integer(int column) const { return sqlite3_column_int64(statement_, column); }
double Rows::Real(int column) const { return sqlite3_column_double(statement_, column); }

std::string_view Rows::Bytes(int column) const {
  const void* data = sqlite3_column_blob(statement_, column);
  return {static_cast<const char*>(data),
          static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
}

void Rows::ParseInto(int column, google::protobuf::MessageLite& message) const {
  const std::string_view bytes = Bytes(column);
  if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    throw StoreError("{}: a stored {} is damaged", database_.path_.string(), message.GetTypeName());
  }
}

void Rows::Bind(int64_t value) { database_.Check(sqlite3_bind_int64(statement_, ++bound_, value)); }
void Rows::Bind(double value) { database_.Check(sqlite3_bind_double(statement_, ++bound_, value)); }

void Rows::Bind(std::optional<double> value) {
  if (value) return Bind(*value);
  database_.Check(sqlite3_bind_null(statement_, ++bound_));
}

void Rows::Bind(const std::string& text) {
  database_.Check(sqlite3_bind_text64(statement_, ++bound_, text.data(), text.size(),
                                      SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Rows::Bind(const google::protobuf::MessageLite& message) {
  const std::string bytes = message.SerializeAsString();
  database_.Check(
      sqlite3_bind_blob64(statement_, ++bound_, bytes.data(), bytes.size(), SQLITE_TRANSIENT));
}

Database::Database(const fs::path& path) : path_(path), connection_(nullptr, sqlite3_close_v2) {
  sqlite3* connection = nullptr;
  const int code = sqlite3_open(fs::absolute(path).c_str(), &connection);
  connection_.reset(connection);
  Check(code);
  // For a person's own sqlite3 shell on the same file.
  sqlite3_busy_timeout(connection, 10'000);
}

Database::~Database() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
}

void Database::Check(int code) const {
  if (code == SQLITE_OK) return;
  if (code == SQLITE_NOTADB) throw InputError("{} is not a database", path_.string());
  // SQLite calls only ENOSPC a full disk. A quota or a limit on a file's size is an "I/O error".
  const bool write_failed = sqlite3_extended_errcode(connection_.get()) == SQLITE_IOERR_WRITE;
  throw StoreError("{}: {}{}", path_.string(), sqlite3_errmsg(connection_.get()),
                   write_failed ? "; a quota is full, a file too large, or the disk failing" : "");
}

sqlite3_stmt* Database::Prepare(const char* sql) {
  sqlite3_stmt*& statement = statements_[sql];
  if (statement == nullptr) {
    Check(sqlite3_prepare_v3(connection_.get(), sql, -1, SQLITE_PREPARE_PERSISTENT, &statement,
                             nullptr));
  }
  return statement;
}

void Database::Execute(const std::string& sql) {
  Check(sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

void Database::Begin() {
  if (sqlite3_get_autocommit(connection_.get()) != 0) Query("BEGIN IMMEDIATE").Next();
}

void Database::Commit() {
  if (sqlite3_get_autocommit(connection_.get()) == 0) Query("COMMIT").Next();
}

uint64_t Database::Bytes() {
  return Query("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").Number();
}

int64_t Database::LastRow() { return sqlite3_last_insert_rowid(connection_.get()); }

}  // namespace tuner
