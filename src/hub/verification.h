#pragma once

#include <filesystem>
#include <string_view>

#include "base/file_handle.h"
#include "fluister/hub.h"
#include "hub/documents.h"
#include "hub/repository_folder.h"

// Finds damage to cached files, without the network and without hashing them at each start.
//
// A file that has the right hash gets a record: an empty file whose name holds that hash and the file's size, times and
// inode. Writing to the file or replacing it changes those, so it is then hashed again. Records lie in the repository's
// folder, where they serve every user and go when the model is removed, or else in HubOptions::record_folder. If
// neither can be written, the file is used unchecked, with a note, because every start would otherwise be slow.
//
// A file without a known hash is not checked: see RepositoryFolder::hash_of(). Damage that changes none of the file's
// times, such as a failing disk's, is found only by pull_model().
namespace fluister::hub {

// Throws an Error of kind `bad_model` if a file of the model in `snapshot` is damaged. The message tells the user to
// pull `name`.
void verify_snapshot(const RepositoryFolder& folder, const std::filesystem::path& snapshot, std::string_view name,
                     const HubOptions& options);

// Does the same check if `path` is a snapshot in any Hugging Face cache, or a file in one. Other paths are not checked.
void verify_path(const std::filesystem::path& path, const HubOptions& options);

// Whether `path` has the contents of `expected`. It is hashed unless it has a record, also if none can be written.
bool is_intact(const RepositoryFolder& folder, const std::filesystem::path& path, const RemoteFile& expected,
               const HubOptions& options);

// Records that `file`, a path in a snapshot, had `hash` in the state `stamp`. A read-only cache is no error.
void record_intact(const RepositoryFolder& folder, const std::filesystem::path& file, std::string_view hash,
                   const FileStamp& stamp, const HubOptions& options);

}  // namespace fluister::hub
