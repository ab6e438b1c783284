#pragma once

#include <cstdint>
#include <fstream>
#include <map>
#include <optional>
#include <string>

#include "engine/loaded_model.h"
#include "engine/window_task.h"

namespace fluister {

// The results of windows, in a file, by all that each depends on. A rerun asks for the same windows in the same way, so
// with these it ends as an uninterrupted run would.
//
// A line is a window's key, a checksum, and JSON. One that is torn, or from another release, is never found.
class Journal {
 public:
  struct Record {
    WindowResult result;
    Placement placement;
  };

  // Reads `options.journal` if it is there. With an empty path nothing is ever found or written.
  Journal(const LoadedModel& model, const TranscribeOptions& options);

  std::uint64_t key_of(const WindowOrder& order) const;
  std::optional<Record> find(std::uint64_t key) const;

  void add(std::uint64_t key, const Record& record);
  // Writes what was added. A failure is a warning, after which it writes no more.
  void flush();

 private:
  const TranscribeOptions& options_;
  bool enabled_;
  std::uint64_t salt_ = 0;
  std::map<std::uint64_t, std::string> known_;
  std::string unwritten_;
  std::ofstream file_;
};

}  // namespace fluister
