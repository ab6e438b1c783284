#pragma once

#include <cstdint>
#include <fstream>
#include <map>
#include <optional>
#include <string>

#include "fluister/transcribe_options.h"

namespace fluister {

// The file with which an interrupted transcription is resumed. It holds each result under a key, which is a hash of
// all that the result depends on. A resumed run reads the audio from the start and makes the same requests, so it ends
// exactly as an uninterrupted run would, and needs no other state.
//
// A line is a key, a checksum and a result. A torn line fails its checksum, and is never found.
class Journal {
 public:
  // Reads `options.journal`, if that file exists.
  explicit Journal(const TranscribeOptions& options);

  std::optional<std::string> find(std::uint64_t key) const;

  void add(std::uint64_t key, const std::string& result);
  // Writes what was added. A failure is a warning, after which nothing more is written.
  void flush();

 private:
  const TranscribeOptions& options_;
  std::map<std::uint64_t, std::string> known_;
  std::string unwritten_;
  std::ofstream file_;
};

}  // namespace fluister
