#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "server/replies.h"

struct sqlite3;

namespace fluister::server {

// A connection to an SQLite file, which no other process can open while this one exists. One thread at a time may use
// it.
class Database {
 public:
  using Value = std::variant<std::int64_t, std::string>;

  explicit Database(const std::filesystem::path& path);

  // Runs one statement, and returns its rows as objects whose keys are the names of the columns.
  std::vector<Json> query(const char* sql, const std::vector<Value>& parameters = {});
  void run_script(const char* sql);
  // Ends the current transaction, unless an error has already ended it.
  void roll_back() noexcept;

 private:
  void check(int status) const;

  std::filesystem::path path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

}  // namespace fluister::server
