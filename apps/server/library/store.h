#pragma once

#include <filesystem>
#include <mutex>
#include <optional>
#include <string>

#include "server/library/database.h"

// The recordings and transcripts that the page keeps, in a folder that only this user can read:
//
//   library.sqlite           the tables `recordings` and `versions`
//   recordings/ID/sound.EXT  the uploaded file, unchanged
//   recordings/ID/...        what is made from it: journals of unfinished jobs, and a copy that browsers can play
//
// A recording has one or more versions of its transcript. A version is also the job that makes it, so a job is stored
// before it starts and survives a restart. Transcribing again adds a version and never touches an existing one.
//
// A recording's files are on disk before its rows are written, and are removed before its rows are. So a crash can
// leave a folder that is not listed, which is kept, or an entry without sound, which the user can delete again.
namespace fluister::server {

// Thread-safe. A function that is given an unknown id throws a Refusal with status 404.
class Store {
 public:
  using VersionId = std::int64_t;

  struct Upload {
    std::filesystem::path file;
    std::string name;
  };

  explicit Store(const std::filesystem::path& folder);

  // The secret that opens the library. It is kept in the file `token`.
  const std::string& token() const { return token_; }

  // Copies the file, and returns the id of the new recording. With `settings`, it also adds a job for it.
  std::string add_recording(const Upload& upload, const std::optional<Json>& settings);
  void rename(const std::string& recording, const std::string& title);
  void remove(const std::string& recording);
  std::filesystem::path sound_of(const std::string& recording);

  // The recordings, newest first, each with its versions but without their text. With a `search`, only those whose
  // title or text has it, ignoring case and accents.
  Json list(const std::string& search);

  void add_job(const std::string& recording, const Json& settings);
  // Adds a finished version, which `note` describes.
  VersionId add_version(const std::string& recording, const Transcript& transcript, const std::string& note);
  // Has `id`, `recording`, `title`, `revision` and `transcript`, which is JSON as text or else null.
  Json version(VersionId id);
  // Saves a correction, and returns the new revision. Throws a Refusal with status 409 if `revision` is not the stored
  // one.
  std::int64_t save(VersionId id, std::int64_t revision, const Transcript& transcript);

  // The oldest unfinished job, with `id`, `recording`, `file_name`, `settings` and `starts`. This counts as one of its
  // starts.
  std::optional<Json> start_next_job();
  // The job is no longer suspected of having crashed the server.
  void forget_starts(VersionId id);
  // Does nothing if the job has been deleted. An `error` means that `transcript` is at most the first part.
  void finish_job(VersionId id, const Transcript& transcript, const std::string& error, const Json& warnings);

 private:
  Json one_row(const char* sql, const std::vector<Database::Value>& parameters);
  void expect_recording(const std::string& recording);
  void store_text(VersionId id, const Transcript& transcript);
  template <typename Action>
  void in_transaction(const Action& action);

  std::filesystem::path folder_;
  std::mutex mutex_;
  Database database_;
  std::string token_;
};

}  // namespace fluister::server
