#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fluister::hub {

// One repository in huggingface_hub's cache:
//
//   models--OWNER--NAME/blobs/HASH              a file's contents
//                      /snapshots/COMMIT/FILE   a link to its blob
//                      /refs/main               the current COMMIT
//                      /.fluister-*             our own records, in a place that huggingface_hub does not scan
//   .locks/models--OWNER--NAME/HASH.lock        held by whoever fetches that blob
//
// The caller has checked every id, hash and file name. May throw std::filesystem::filesystem_error.
class RepositoryFolder {
 public:
  RepositoryFolder(const std::filesystem::path& cache, std::string_view id);

  // The ids of all model repositories in `cache`, in order.
  static std::vector<std::string> ids_in(const std::filesystem::path& cache);

  // The id of the repository that `snapshot` belongs to, by its path. None if that is not the path of a snapshot.
  static std::optional<std::string> id_of_snapshot(const std::filesystem::path& snapshot);

  const std::filesystem::path& root() const { return root_; }
  std::filesystem::path blob(std::string_view hash) const { return root_ / "blobs" / hash; }
  std::filesystem::path lock(std::string_view hash) const { return locks_ / (std::string(hash) + ".lock"); }
  std::filesystem::path snapshot(std::string_view commit) const { return root_ / "snapshots" / commit; }
  std::vector<std::filesystem::path> snapshots() const;
  std::optional<std::filesystem::path> current_snapshot() const;
  std::uint64_t bytes() const;
  // The hash that `file`, a path in a snapshot, should have: what note_hash() was told, or else the name of its blob.
  std::optional<std::string> hash_of(const std::filesystem::path& file) const;

  void create(std::string_view commit) const;
  // Makes `file`, a path in a snapshot, stand for the blob. Needs that blob's lock.
  void link(const std::filesystem::path& file, std::string_view hash) const;
  // Keeps the hash of a file in a snapshot, unless its blob has that name. A file that is no link has no blob, and
  // huggingface_hub names a blob by its ETag, which on a mirror may be something else.
  void note_hash(const std::filesystem::path& file, std::string_view hash) const;
  void make_current(std::string_view commit) const;
  void remove() const;

 private:
  std::filesystem::path hash_note(const std::filesystem::path& file) const;

  std::filesystem::path root_;
  std::filesystem::path locks_;
};

}  // namespace fluister::hub
