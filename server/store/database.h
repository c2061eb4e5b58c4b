#pragma once

#include <google/protobuf/message_lite.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/error.h"
#include "common/base/files.h"

struct sqlite3;
struct sqlite3_stmt;

namespace tuner {

// A write failed, as on a full disk. What was committed is intact.
class StoreError : public Error {
 public:
  using Error::Error;
};

class Database;

// A statement under way. Only one with a given text may exist at a time.
class Rows {
 public:
  Rows(const Rows&) = delete;
  Rows(Rows&& other) noexcept;
  ~Rows();

  // Moves to the next row, if there is one.
  bool Next();
  // These read the first column: of the only row, and of every row.
  int64_t Number();
  std::vector<uint64_t> Ids();

  bool IsNull(int column) const;
  int64_t Integer(int column) const;
  double Real(int column) const;
  std::string_view Bytes(int column) const;
  template <typename Message>
  Message Parse(int column) const {
    Message message;
    ParseInto(column, message);
    return message;
  }

 private:
  friend class Database;
  Rows(Database& database, sqlite3_stmt* statement) : database_(database), statement_(statement) {}

  void Bind(int64_t value);
  void Bind(double value);
  void Bind(std::optional<double> value);
  void Bind(const std::string& text);
  void Bind(const google::protobuf::MessageLite& message);
  void Bind(std::integral auto value) { Bind(static_cast<int64_t>(value)); }
  void ParseInto(int column, google::protobuf::MessageLite& message) const;

  Database& database_;
  sqlite3_stmt* statement_;
  int bound_ = 0;
};

// One SQLite connection, for one thread at a time. Changes gather in a transaction until Commit, so
// that many share one flush to disk. Calls throw StoreError.
class Database {
 public:
  explicit Database(const fs::path& path);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  // Rolls back what is not committed.
  ~Database();

  // `sql` is a literal, whose compiled form is kept.
  template <typename... Arguments>
  Rows Query(const char* sql, const Arguments&... arguments) {
    Rows rows(*this, Prepare(sql));
    (rows.Bind(arguments), ...);
    return rows;
  }

  // Returns the id of the last row inserted.
  template <typename... Arguments>
  int64_t Change(const char* sql, const Arguments&... arguments) {
    Begin();
    Query(sql, arguments...).Next();
    return LastRow();
  }

  // Runs any number of statements.
  void Execute(const std::string& sql);
  void Commit();

  // The size of its pages, wherever they lie now.
  uint64_t Bytes();

 private:
  friend class Rows;
  sqlite3_stmt* Prepare(const char* sql);
  void Begin();
  int64_t LastRow();
  void Check(int code) const;

  const fs::path path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::map<const char*, sqlite3_stmt*> statements_;
};

}  // namespace tuner
