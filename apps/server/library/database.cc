#include "server/library/database.h"

#include <sqlite3.h>

#include "failure.h"

namespace fluister::server {

Database::Database(const std::filesystem::path& path) : path_(path), connection_(nullptr, sqlite3_close) {
  sqlite3* opened = nullptr;
  const int status = sqlite3_open(path.string().c_str(), &opened);
  connection_.reset(opened);
  check(status);
  // Deleted text is overwritten, and the journal is emptied after each transaction, so neither keeps a copy of it.
  run_script(
      "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = TRUNCATE; PRAGMA secure_delete = ON;"
      "PRAGMA temp_store = MEMORY; PRAGMA foreign_keys = ON; BEGIN EXCLUSIVE; COMMIT;");
}

void Database::check(int status) const {
  if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return;
  if (status == SQLITE_BUSY) cli::fail_file("Another fluister server is using {}.", path_.string());
  cli::fail_file("Cannot use {}: {}.", path_.string(), sqlite3_errmsg(connection_.get()));
}

void Database::run_script(const char* sql) { check(sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr)); }

void Database::roll_back() noexcept { sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr); }

std::vector<Json> Database::query(const char* sql, const std::vector<Value>& parameters) {
  sqlite3_stmt* statement = nullptr;
  check(sqlite3_prepare_v2(connection_.get(), sql, -1, &statement, nullptr));
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(statement, sqlite3_finalize);
  int number = 0;
  for (const Value& value : parameters) {
    const auto* text = std::get_if<std::string>(&value);
    check(text != nullptr
              ? sqlite3_bind_text64(statement, ++number, text->data(), text->size(), SQLITE_STATIC, SQLITE_UTF8)
              : sqlite3_bind_int64(statement, ++number, std::get<std::int64_t>(value)));
  }
  std::vector<Json> rows;
  int status = sqlite3_step(statement);
  for (; status == SQLITE_ROW; status = sqlite3_step(statement)) {
    Json& row = rows.emplace_back();
    for (int column = 0; column < sqlite3_column_count(statement); ++column) {
      Json& cell = row[sqlite3_column_name(statement, column)];
      if (sqlite3_column_type(statement, column) == SQLITE_INTEGER) {
        cell = sqlite3_column_int64(statement, column);
      } else if (const auto* text = sqlite3_column_text(statement, column)) {
        cell = std::string(reinterpret_cast<const char*>(text), sqlite3_column_bytes(statement, column));
      }
    }
  }
  check(status);
  return rows;
}

}  // namespace fluister::server
