#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "base/file_handle.h"

// The hidden record beside an output file. It holds only hashes.
//
// The record has a line of JSON for each version that the output has had, oldest first. A line is added before its
// version is renamed into place, so whenever a run is killed, the file that is there still has its line. The history
// also identifies a backup that the user has moved back. A file that matches no line is an edit of the newest version.
namespace fluister {

struct OutputVersion {
  std::uint64_t contents = 0;
  std::uint64_t sound = 0;    // From SoundDigest. 0: unknown, which matches no sound.
  std::uint64_t seconds = 0;  // That `sound` covers.
  std::uint64_t stamp = 0;    // This and the next are from Provenance.
  std::uint64_t settings = 0;
  bool is_partial = false;  // Then the sound goes on after `seconds`.
  bool is_complete = true;
  bool is_edited = false;

  bool operator==(const OutputVersion&) const = default;
};

std::filesystem::path record_path(const std::filesystem::path& output);

// A line that is torn, or that another format version wrote, gives a version of unknown sound.
std::vector<OutputVersion> read_record(const std::filesystem::path& output);

// The record, open for adding to it. For as long as it exists, it keeps other processes from saving to the same output.
class LockedRecord {
 public:
  explicit LockedRecord(const std::filesystem::path& output);
  LockedRecord(const LockedRecord&) = delete;
  LockedRecord& operator=(const LockedRecord&) = delete;

  const std::vector<OutputVersion>& versions() const { return versions_; }
  void add(const OutputVersion& version);

 private:
  std::filesystem::path path_;
  FileHandle file_;
  std::vector<OutputVersion> versions_;
};

}  // namespace fluister
