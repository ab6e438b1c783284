#include "hub/repository_folder.h"

#include <algorithm>
#include <fstream>

#include "base/errors.h"
#include "base/files.h"
#include "base/system.h"
#include "hub/names.h"

namespace fluister::hub {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrefix = "models--";

std::vector<fs::path> entries_of(const fs::path& folder) {
  if (!fs::is_directory(folder)) return {};
  return {fs::directory_iterator(folder), fs::directory_iterator()};
}

void require_cache(const fs::path& cache) {
  if (cache.empty())
    fail(ErrorKind::file, "There is no folder for models, because {} is not set. Set HF_HOME.", kHomeVariable);
}

std::optional<std::string> id_of_folder(const fs::path& folder) {
  const std::string name = folder.filename().string();
  const std::size_t dashes = name.find("--", kPrefix.size());
  if (!name.starts_with(kPrefix) || dashes == std::string::npos) return std::nullopt;
  std::string id = fmt::format("{}/{}", name.substr(kPrefix.size(), dashes - kPrefix.size()), name.substr(dashes + 2));
  if (!is_repository_id(id)) return std::nullopt;
  return id;
}

}  // namespace

RepositoryFolder::RepositoryFolder(const fs::path& cache, std::string_view id) {
  require_cache(cache);
  const std::size_t slash = id.find('/');
  const std::string name = fmt::format("{}{}--{}", kPrefix, id.substr(0, slash), id.substr(slash + 1));
  root_ = cache / name;
  locks_ = cache / ".locks" / name;
}

std::vector<std::string> RepositoryFolder::ids_in(const fs::path& cache) {
  require_cache(cache);
  std::vector<std::string> ids;
  for (const fs::path& folder : entries_of(cache)) {
    if (const auto id = id_of_folder(folder)) ids.push_back(*id);
  }
  std::sort(ids.begin(), ids.end());
  return ids;
}

std::optional<std::string> RepositoryFolder::id_of_snapshot(const fs::path& snapshot) {
  if (snapshot.parent_path().filename() != "snapshots") return std::nullopt;
  return id_of_folder(snapshot.parent_path().parent_path());
}

std::vector<fs::path> RepositoryFolder::snapshots() const { return entries_of(root_ / "snapshots"); }

std::optional<fs::path> RepositoryFolder::current_snapshot() const {
  std::string commit;
  std::ifstream(root_ / "refs" / "main") >> commit;
  if (!is_hash(commit, kSha1Digits)) return std::nullopt;
  return snapshot(commit);
}

std::uint64_t RepositoryFolder::bytes() const {
  std::uint64_t total = 0;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root_)) {
    // A blob may itself be a link, into a store that repositories share.
    const bool counted_elsewhere = entry.is_symlink() && entry.path().parent_path() != root_ / "blobs";
    if (!counted_elsewhere && entry.is_regular_file()) total += entry.file_size();
  }
  return total;
}

std::optional<std::string> RepositoryFolder::hash_of(const fs::path& file) const {
  std::string hash;
  if (!(std::ifstream(hash_note(file)) >> hash)) {
    // Follow only the first link. A blob may link on into a shared store, whose names are another kind of hash.
    std::error_code no_link;
    const fs::path target = fs::read_symlink(file, no_link);
    if (target.parent_path().filename() == "blobs") hash = target.filename().string();
  }
  if (!is_hash(hash, kSha1Digits) && !is_hash(hash, kSha256Digits)) return std::nullopt;
  return hash;
}

// huggingface_hub reports a repository without a folder for snapshots as corrupted.
void RepositoryFolder::create_for_blobs() const {
  for (const fs::path& folder : {root_ / "blobs", root_ / "snapshots", locks_}) fs::create_directories(folder);
}

void RepositoryFolder::create(std::string_view commit) const {
  create_for_blobs();
  for (const fs::path& folder : {root_ / "refs", snapshot(commit)}) fs::create_directories(folder);
}

void RepositoryFolder::link(const fs::path& file, std::string_view hash) const {
  const fs::path target = fs::path("../../blobs") / hash;
  std::error_code error;
  if (fs::read_symlink(file, error) == target) return;
  fs::remove(file);
  if (!kOnWindows) fs::create_symlink(target, file, error);
  // Without links, the file itself goes into the snapshot. On Windows, only some users may create links.
  if (kOnWindows || error) fs::rename(blob(hash), file);
}

void RepositoryFolder::note_hash(const fs::path& file, std::string_view hash) const {
  if (hash_of(file) == hash) return;
  AtomicFile note(hash_note(file));
  note.write(hash);
  note.commit();
}

fs::path RepositoryFolder::hash_note(const fs::path& file) const {
  return root_ /
         fmt::format(".fluister-hash-1-{}-{}", file.parent_path().filename().string(), file.filename().string());
}

void RepositoryFolder::make_current(std::string_view commit) const {
  if (current_snapshot() == snapshot(commit)) return;
  AtomicFile reference(root_ / "refs" / "main");
  reference.write(commit);
  reference.commit();
}

// The empty lock files stay: another process may hold one.
void RepositoryFolder::remove() const { fs::remove_all(root_); }

}  // namespace fluister::hub
