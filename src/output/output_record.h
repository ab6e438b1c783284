#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "base/file_handle.h"

// The hidden record beside an output file. It holds only hashes.
//
// The record has a line of JSON for each version that the output has had, oldest first. A version is added as pending
// before it is renamed into place, so whenever a run is killed, the file that is there has its line. After the rename
// it is added again. The history also identifies a backup that the user has moved back. A file that matches no line is
// an edit of the newest version, unless that is still pending: the user may then have edited the version before it.
namespace fluister {

struct OutputVersion {
  std::uint64_t contents = 0;
  std::uint64_t sound = 0;    // From SoundDigest. 0 means unknown, and matches no audio.
  std::uint64_t seconds = 0;  // The number of seconds that `sound` covers.
  std::uint64_t stamp = 0;    // `stamp` and `settings` come from Provenance.
  std::uint64_t settings = 0;
  bool is_partial = false;  // Whether the audio continues after `seconds`.
  bool is_complete = true;
  bool is_edited = false;
  bool is_pending = false;  // Whether the version may never have reached the output's path.

  bool operator==(const OutputVersion&) const = default;
};

std::filesystem::path record_path(const std::filesystem::path& output);

// A line that is truncated, or has another format version, yields a version whose audio is unknown.
std::vector<OutputVersion> read_record(const std::filesystem::path& output);

// A record that is open for appending. It holds a file lock, so that other processes cannot save to the same output
// until it is destroyed. The constructor polls for the lock. It continues without the lock after 10 s, or if the file
// system has no locks, so that a suspended process cannot keep a transcript from being saved.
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
