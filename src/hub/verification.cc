#include "hub/verification.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/errors.h"
#include "base/files.h"
#include "hub/checksum.h"
#include "hub/model_files.h"
#include "hub/names.h"

namespace fluister::hub {
namespace {

namespace fs = std::filesystem;

// Increase this version if the meaning of a record changes.
constexpr int kRecordVersion = 1;

// A record which states that a file with a given stamp (size, times and inode) has a given hash.
class IntactRecord {
 public:
  IntactRecord(const RepositoryFolder& folder, std::string_view hash, const FileStamp& stamp,
               const HubOptions& options) {
    // The hash is shortened for the sake of Windows's limit on paths.
    const std::string name = fmt::format(".fluister-intact-{}-{}-{:x}-{:x}-{:x}-{:x}", kRecordVersion,
                                         hash.substr(0, 16), stamp.size, stamp.time, stamp.status_time, stamp.inode);
    places_.push_back(folder.root() / name);
    if (!options.record_folder.empty()) places_.push_back(options.record_folder / "intact" / name);
  }

  bool exists() const {
    std::error_code ignored;
    return std::ranges::any_of(places_, [&](const fs::path& place) { return fs::exists(place, ignored); });
  }

  // Starts the record in the first writable folder, if there is one. The record takes effect only after commit().
  bool reserve() {
    for (const fs::path& place : places_) {
      try {
        create_folder(place.parent_path());
        pending_ = std::make_unique<AtomicFile>(place);
        return true;
      } catch (const Error&) {
        continue;
      }
    }
    return false;
  }

  // A failure is not fatal, because a missing record only causes another check.
  void commit(const HubOptions& options) {
    try {
      pending_->commit_unsynced();
    } catch (const Error& error) {
      // Another process may have made the same record at the same moment.
      if (!exists()) say(options.on_note, "The model will be checked again at the next start. {}", error.what());
    }
  }

 private:
  std::vector<fs::path> places_;
  std::unique_ptr<AtomicFile> pending_;
};

// Returns the first damaged file among `names` in `snapshot`, if there is one.
std::optional<fs::path> find_damage(const RepositoryFolder& folder, const fs::path& snapshot,
                                    const std::vector<std::string>& names, const HubOptions& options) {
  for (const std::string& name : names) {
    fs::path file = snapshot / name;
    const std::optional<std::string> hash = folder.hash_of(file);
    if (!hash) continue;
    // The stamp is taken first, so that the record does not cover a change that is made while the file is read.
    const FileStamp stamp = stamp_of_file(file);
    IntactRecord record(folder, *hash, stamp, options);
    if (record.exists()) continue;
    if (!record.reserve()) {
      say(options.on_note,
          "{} is not checked for damage, because the result cannot be kept. Set FLUISTER_CACHE to a writable folder.",
          snapshot.string());
      break;
    }
    if (!has_contents(file, {name, static_cast<std::uint64_t>(stamp.size), *hash}, options)) return file;
    record.commit(options);
  }
  return std::nullopt;
}

// Returns the pull command, with the environment variables that it needs to reach this cache.
std::string pull_command(const RepositoryFolder& folder, std::string_view name) {
  const HubOptions environment = HubOptions::from_environment();
  const fs::path cache = folder.root().parent_path();
  std::string command = fmt::format("`fluister models pull {}`", name);
  if (std::error_code ignored; !fs::equivalent(cache, environment.cache, ignored)) {
    command += fmt::format(" with HF_HUB_CACHE={}", cache.string());
  }
  if (environment.offline) command += " without HF_HUB_OFFLINE";
  return command;
}

[[noreturn]] void fail_checksum(const fs::path& file, std::string_view fix) {
  fail(ErrorKind::bad_model, "{} is damaged or was edited: its checksum is wrong. {}.", file.string(), fix);
}

}  // namespace

void verify_snapshot(const RepositoryFolder& folder, const fs::path& snapshot, std::string_view name,
                     const HubOptions& options) {
  if (const auto file = find_damage(folder, snapshot, model_file_names(snapshot), options)) {
    fail_checksum(*file, "To download it again, run " + pull_command(folder, name));
  }
}

void verify_path(const fs::path& path, const HubOptions& options) {
  std::error_code ignored;
  const bool is_folder = fs::is_directory(path, ignored);
  // Resolve links in the folder's path only, because the file's own link points out of the snapshot.
  const fs::path snapshot = fs::canonical(is_folder ? path : whole_path(path).parent_path(), ignored);
  const std::optional<std::string> id = RepositoryFolder::id_of_snapshot(snapshot);
  if (!id) return;
  const RepositoryFolder folder(snapshot.parent_path().parent_path().parent_path(), *id);
  const std::vector<std::string> names = model_file_names(snapshot);
  const std::string file_name = path.filename().string();

  if (is_folder || std::ranges::count(names, file_name) > 0) {
    const std::optional<fs::path> file = find_damage(folder, snapshot, names, options);
    if (!file) return;
    // The path may belong to an older revision than the one that a pull fetches.
    const std::string name = short_name(*id);
    fail_checksum(*file, fmt::format("To download it again, run {}, and use the folder that it prints",
                                     pull_command(folder, name.empty() ? *id : name)));
  }
  // A pull does not fetch other files, such as those of whisper.cpp.
  if (const auto file = find_damage(folder, snapshot, {file_name}, options)) {
    fail_checksum(*file, fmt::format("To download it again, run `hf download {} {} --force-download`", *id, file_name));
  }
}

bool is_intact(const RepositoryFolder& folder, const fs::path& path, const RemoteFile& expected,
               const HubOptions& options) {
  IntactRecord record(folder, expected.hash, stamp_of_file(path), options);
  if (record.exists()) return true;
  if (!has_contents(path, expected, options)) return false;
  if (record.reserve()) record.commit(options);
  return true;
}

void record_intact(const RepositoryFolder& folder, const fs::path& file, std::string_view hash, const FileStamp& stamp,
                   const HubOptions& options) {
  try {
    folder.note_hash(file, hash);
  } catch (const Error& error) {
    say(options.on_note, "{} will not be checked for damage later. {}", file.string(), error.what());
    return;
  }
  IntactRecord record(folder, hash, stamp, options);
  if (!record.exists() && record.reserve()) record.commit(options);
}

}  // namespace fluister::hub
