#include "fluister/hub.h"

#include <algorithm>

#include "base/errors.h"
#include "hub/cache_access.h"
#include "hub/checksum.h"
#include "hub/model_files.h"
#include "hub/names.h"
#include "hub/remote_repository.h"
#include "hub/repository_folder.h"
#include "hub/shared_files.h"
#include "hub/verification.h"

namespace fluister {
namespace {

namespace fs = std::filesystem;
using hub::fail_in_cache;
using hub::RemoteRepository;
using hub::RepositoryFolder;

std::optional<fs::path> complete_snapshot(const RepositoryFolder& folder, const HubOptions& options) {
  std::optional<fs::path> current = folder.current_snapshot();
  if (current && hub::is_complete_model(*current)) return current;
  if (!options.offline) return std::nullopt;
  // Also try other snapshots. A revision that was fetched by its hash has no ref, and another program may have moved
  // the ref to a newer revision.
  std::optional<fs::path> newest;
  for (const fs::path& snapshot : folder.snapshots()) {
    const bool is_newer = !newest || fs::last_write_time(snapshot) > fs::last_write_time(*newest);
    if (is_newer && hub::is_complete_model(snapshot)) newest = snapshot;
  }
  return newest;
}

// Detects a folder that has a model's short name but holds no model, such as `-m small -o small` creates.
bool is_mere_folder_with_short_name(std::string_view name) {
  std::error_code ignored;
  return is_short_model_name(name) && fs::is_directory(name, ignored) &&
         !fs::exists(fs::path(name) / hub::kConfigFile, ignored) && !fs::exists(fs::path(name) / "model.bin", ignored);
}

// The cache also holds the models of other programs, which fluister must not list or remove.
bool holds_whisper(const RepositoryFolder& folder, std::string_view id) {
  const std::vector<fs::path> snapshots = folder.snapshots();
  return (!snapshots.empty() && !hub::short_name(id).empty()) ||
         std::any_of(snapshots.begin(), snapshots.end(), hub::has_known_config);
}

// Ensures that `in_snapshot` has the contents of `file`, and returns the file's stamp at the time of the check. It
// ignores the records of earlier checks, so that it also finds damage that did not change the file's times.
FileStamp provide(RemoteRepository& remote, const RepositoryFolder& folder, const hub::RemoteFile& file,
                  const fs::path& in_snapshot, const HubOptions& options) {
  FileStamp stamp = stamp_of_file(in_snapshot);
  if (hub::has_contents(in_snapshot, file, options)) return stamp;

  hub::FileLock lock(folder.lock(file.hash));
  hub::wait_for_lock(lock, file, options);
  // On a system without links, the previous holder of the lock has moved the blob into the snapshot.
  stamp = stamp_of_file(in_snapshot);
  if (hub::has_contents(in_snapshot, file, options)) return stamp;
  if (!hub::has_contents(folder.blob(file.hash), file, options)) remote.download(file, folder.blob(file.hash));
  folder.link(in_snapshot, file.hash);
  return stamp_of_file(in_snapshot);
}

void fetch(RemoteRepository& remote, const RepositoryFolder& folder, std::string_view name, const HubOptions& options) {
  const hub::RemoteFile& file = remote.file(name);
  const fs::path in_snapshot = folder.snapshot(remote.commit()) / name;
  hub::record_intact(folder, in_snapshot, file.hash, provide(remote, folder, file, in_snapshot, options), options);
}

fs::path pull(const std::string& id, const HubOptions& options) {
  const RepositoryFolder folder(options.cache, id);
  RemoteRepository remote(id, options);
  const hub::ModelFiles files = hub::choose_model_files(remote.file_names());
  if (!files.lacking.empty()) {
    fail(ErrorKind::bad_model, "{} has no {}. Choose a Whisper model with safetensors or CTranslate2 weights.", id,
         files.lacking);
  }
  folder.create(remote.commit());
  fs::path snapshot = folder.snapshot(remote.commit());
  for (const std::string& name : files.names) {
    fetch(remote, folder, name, options);
    if (name == hub::kConfigFile && !hub::has_known_config(snapshot)) {
      fail(ErrorKind::bad_model, "{} is not a Whisper or Parakeet TDT model, by its config.json. Choose another model.",
           id);
    }
  }
  if (files.names.back() == hub::kIndexFile) {
    for (const std::string& shard : hub::shard_names(snapshot)) fetch(remote, folder, shard, options);
  }
  // The ref is updated last, so that a failed update leaves the earlier revision in use.
  folder.make_current(remote.commit());
  return snapshot;
}

}  // namespace

fs::path resolve_model(std::string_view name, const HubOptions& options) try {
  std::error_code error;
  if (fs::exists(name, error) && !is_mere_folder_with_short_name(name)) {
    hub::verify_path(name, options);
    return name;
  }
  if (error && !hub::is_repository_id(name)) fail(ErrorKind::file, "Cannot open {}: {}.", name, error.message());

  const std::string id = hub::repository_id(name);
  const RepositoryFolder folder(options.cache, id);
  const std::optional<fs::path> complete = complete_snapshot(folder, options);
  // A damaged index of shards makes a model look incomplete.
  if (const auto snapshot = complete ? complete : folder.current_snapshot()) {
    hub::verify_snapshot(folder, *snapshot, name, options);
  }
  if (complete) return *complete;
  if (options.offline) {
    fail(ErrorKind::network, "{} is missing or incomplete in {}, and downloads are off. Unset HF_HUB_OFFLINE.", id,
         options.cache.string());
  }
  return pull(id, options);
} catch (const fs::filesystem_error& error) {
  fail_in_cache(error, options);
}

fs::path pull_model(std::string_view name, const HubOptions& options) try {
  const std::string id = hub::repository_id(name);
  if (options.offline) fail(ErrorKind::network, "Cannot pull {}: downloads are off. Unset HF_HUB_OFFLINE.", id);
  return pull(id, options);
} catch (const fs::filesystem_error& error) {
  fail_in_cache(error, options);
}

std::optional<fs::path> find_cached_model(std::string_view name, const HubOptions& options) try {
  return complete_snapshot(RepositoryFolder(options.cache, hub::repository_id(name)), options);
} catch (const fs::filesystem_error& error) {
  fail_in_cache(error, options);
}

std::vector<CachedModel> list_models(const HubOptions& options) try {
  std::vector<CachedModel> models;
  for (const std::string& id : RepositoryFolder::ids_in(options.cache)) {
    const RepositoryFolder folder(options.cache, id);
    try {
      if (!holds_whisper(folder, id)) continue;
      models.push_back({.id = id,
                        .short_name = hub::short_name(id),
                        .bytes = folder.bytes(),
                        .complete = complete_snapshot(folder, options).has_value()});
    } catch (const fs::filesystem_error& error) {
      // A shared cache may hold another user's repository, which cannot be read.
      if (error.code() != std::errc::permission_denied) throw;
    }
  }
  return models;
} catch (const fs::filesystem_error& error) {
  fail_in_cache(error, options);
}

void remove_model(std::string_view name, const HubOptions& options) try {
  const std::string id = hub::repository_id(name);
  const RepositoryFolder folder(options.cache, id);
  if (!holds_whisper(folder, id)) {
    fail(ErrorKind::file, "Cannot remove {}: {} holds no Whisper model of that name.", id, options.cache.string());
  }
  folder.remove();
} catch (const fs::filesystem_error& error) {
  fail_in_cache(error, options);
}

}  // namespace fluister
