#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "fluister/transcript.h"
#include "transcribe/console.h"

namespace fluister::cli {

struct InputStatus {
  enum class Kind { done, incomplete, skipped, failed, interrupted };

  std::string input;
  Kind kind;
  std::string error;
  std::vector<std::filesystem::path> outputs;
  const Transcript* transcript = nullptr;
};

// Writes the file of --status: one line of JSON for each input, as soon as its outcome is known.
class StatusLog {
 public:
  // `path` is a file, "-" for standard output, or empty to write nothing.
  StatusLog(std::string path, Console& console);

  void add(const InputStatus& status);

 private:
  std::string write_failure() const;

  std::string path_;
  Console& console_;
  std::ofstream file_;
};

}  // namespace fluister::cli
