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

  // Returns the sorted ids of all model repositories in `cache`.
  static std::vector<std::string> ids_in(const std::filesystem::path& cache);

  // Returns the id of the repository that the path `snapshot` belongs to, or nothing if it is not a snapshot's path.
  static std::optional<std::string> id_of_snapshot(const std::filesystem::path& snapshot);

  const std::filesystem::path& root() const { return root_; }
  std::filesystem::path blob(std::string_view hash) const { return root_ / "blobs" / hash; }
  std::filesystem::path lock(std::string_view hash) const { return locks_ / (std::string(hash) + ".lock"); }
  std::filesystem::path snapshot(std::string_view commit) const { return root_ / "snapshots" / commit; }
  std::vector<std::filesystem::path> snapshots() const;
  std::optional<std::filesystem::path> current_snapshot() const;
  std::uint64_t bytes() const;
  // Returns the expected hash of `file`, a path in a snapshot: the hash given to note_hash(), or else its blob's name.
  std::optional<std::string> hash_of(const std::filesystem::path& file) const;

  void create_for_blobs() const;
  void create(std::string_view commit) const;
  // Links `file`, a path in a snapshot, to the blob. The caller must hold that blob's lock.
  void link(const std::filesystem::path& file, std::string_view hash) const;
  // Records the hash of a file in a snapshot, unless its blob is already named by that hash. This is needed because a
  // file that is not a link has no blob, and because huggingface_hub names a blob by its ETag, which on a mirror may
  // not be the hash.
  void note_hash(const std::filesystem::path& file, std::string_view hash) const;
  void make_current(std::string_view commit) const;
  void remove() const;

 private:
  std::filesystem::path hash_note(const std::filesystem::path& file) const;

  std::filesystem::path root_;
  std::filesystem::path locks_;
};

}  // namespace fluister::hub
