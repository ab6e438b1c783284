#include "fluister/output_files.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/backups.h"
#include "base/checksum.h"
#include "base/errors.h"
#include "base/files.h"
#include "output/output_record.h"

namespace fluister {
namespace {

namespace fs = std::filesystem;

// No transcript is larger than this, so a larger file is known not to be fluister's without reading it.
constexpr std::uint64_t kMaxOutputBytes = std::uint64_t{1} << 30;

// Returns 0 if the file cannot be read.
std::uint64_t hash_of_file(const fs::path& path) try {
  return checksum(read_file(path, kMaxOutputBytes));
} catch (const Error&) {
  return 0;
}

// Returns the version that a file was made from if it matches none. After a save that was interrupted, that is either
// of the last two versions, so its audio is known only if both have the same.
OutputVersion base_of_edit(const std::vector<OutputVersion>& versions) {
  const OutputVersion& newest = versions.back();
  if (!newest.is_pending) return newest;
  if (versions.size() < 2) return {};
  const OutputVersion& previous = versions[versions.size() - 2];
  return !previous.is_pending && previous.sound == newest.sound ? previous : OutputVersion();
}

// Finds the version in the record that the file at `path` corresponds to. None if the record is empty.
std::optional<OutputVersion> identify(const fs::path& path, const std::vector<OutputVersion>& versions) {
  if (versions.empty()) return std::nullopt;
  const std::uint64_t contents = hash_of_file(path);
  const auto same = std::find_if(versions.rbegin(), versions.rend(),
                                 [&](const OutputVersion& version) { return version.contents == contents; });
  const bool is_edited = same == versions.rend() || contents == 0;
  OutputVersion version = is_edited ? base_of_edit(versions) : *same;
  version.contents = contents;
  version.is_edited |= is_edited;
  version.is_pending = false;
  return version;
}

bool has_same_stamp(const OutputVersion& version, const Provenance& source) {
  return version.stamp != 0 && version.stamp == source.stamp() && version.stamp == source.current_stamp();
}

bool has_same_sound(const OutputVersion& version, const Provenance& source) {
  const bool has_same_length = version.is_partial || version.seconds == source.sound.seconds();
  return (version.sound != 0 && has_same_length && version.sound == source.sound.of_first(version.seconds)) ||
         has_same_stamp(version, source);
}

// A read-only file is never replaceable, because the user evidently wants to keep it. Nor is a symbolic link, which
// only the user can have made.
bool is_replaceable(const fs::path& path, const std::optional<OutputVersion>& version, const Provenance& source) {
  std::error_code ignored;
  const bool is_writable = (fs::status(path, ignored).permissions() & fs::perms::owner_write) != fs::perms::none;
  return version && !version->is_edited && is_writable && !fs::is_symlink(path, ignored) &&
         has_same_sound(*version, source);
}

// Failures are ignored, because they only make the next inspection slow again.
void renew_stamp(const fs::path& path, OutputVersion version, const Provenance& source) try {
  version.stamp = source.stamp();
  LockedRecord record(path);
  if (hash_of_file(path) == version.contents) record.add(version);
} catch (const Error&) {
  return;
}

OutputVersion new_version(std::string_view contents, const Provenance& source, const SaveOptions& options) {
  std::size_t seconds = source.sound.seconds();
  if (options.ends_at)
    seconds = std::min(seconds, static_cast<std::size_t>(std::max(std::ceil(*options.ends_at), 1.0)));
  return {.contents = checksum(contents),
          .sound = source.sound.of_first(seconds),
          .seconds = seconds,
          .stamp = source.stamp(),
          .settings = checksum(source.settings),
          .is_partial = options.ends_at.has_value(),
          .is_complete = options.is_complete && !options.ends_at};
}

}  // namespace

Provenance::Provenance(fs::path input, std::vector<TimeRange> clips, std::string selection)
    : sound(std::move(clips)), input_(std::move(input)), selection_(std::move(selection)), stamp_(current_stamp()) {}

std::uint64_t Provenance::current_stamp() const {
  std::error_code ignored;
  if (!fs::is_regular_file(input_, ignored)) return 0;
  const auto [size, time, status_time, inode] = stamp_of_file(input_);
  std::string facts = fmt::format("{} {} {} {} {} {}", fs::canonical(input_, ignored).string(), size, time, status_time,
                                  inode, selection_);
  for (const auto [start, end] : sound.clips()) facts += fmt::format(" {} {}", start, end);
  return checksum(facts);
}

ExistingOutput inspect_output(const fs::path& path, const Provenance& source, const std::function<void()>& read_sound) {
  using Origin = ExistingOutput::Origin;
  std::error_code ignored;
  if (!fs::exists(path, ignored)) return {};
  if (!fs::is_regular_file(path, ignored)) return {.origin = Origin::other_sound};
  const std::optional<OutputVersion> version = identify(path, read_record(path));
  if (!version) {
    return {
        .origin = Origin::unrecorded,
        .is_older_than_input = source.input().empty() || stamp_of_file(source.input()).time > stamp_of_file(path).time};
  }
  if (read_sound && version->sound != 0 && !has_same_stamp(*version, source)) {
    if (source.sound.seconds() == 0) read_sound();
    if (source.stamp() != 0 && has_same_sound(*version, source)) renew_stamp(path, *version, source);
  }
  return {.origin = has_same_sound(*version, source) ? Origin::same_sound : Origin::other_sound,
          .is_edited = version->is_edited,
          .is_complete = version->is_complete,
          .has_same_settings = version->settings == checksum(source.settings)};
}

void save_output(const fs::path& path, std::string_view contents, const Provenance& source,
                 const SaveOptions& options) {
  LockedRecord record(path);
  std::error_code ignored;
  const bool is_in_the_way = fs::exists(path, ignored);
  const std::optional<OutputVersion> old = is_in_the_way ? identify(path, record.versions()) : std::nullopt;
  const bool replaces = options.overwrite || is_replaceable(path, old, source);
  AtomicFile file(path, {.existing = replaces ? AtomicFile::Existing::replace : AtomicFile::Existing::back_up,
                         .max_permissions = options.max_permissions,
                         .on_warning = options.on_warning});
  file.write(contents);
  // Record the old file first, so that it is still recognized if the process is killed before the commit.
  if (is_in_the_way) record.add(old ? *old : OutputVersion{.contents = hash_of_file(path), .is_edited = true});
  OutputVersion version = new_version(contents, source, options);
  version.is_pending = true;
  record.add(version);
  file.commit();
  version.is_pending = false;
  record.add(version);
  fs::permissions(record_path(path), fs::status(path, ignored).permissions() | fs::perms::owner_write, ignored);
}

void remove_own_output(const fs::path& path, const Provenance& source) {
  std::error_code error;
  if (!fs::exists(path, error) || !is_replaceable(path, identify(path, read_record(path)), source)) return;
  fs::remove(path, error);
  expect_success(error, "remove the outdated", path);
  fs::remove(record_path(path), error);
}

void back_up_file(const fs::path& path, const std::function<void(std::string_view)>& on_warning) {
  // A terminal or a pipe is written to, not replaced.
  if (std::error_code ignored; fs::is_regular_file(path, ignored)) move_to_backup(path, on_warning);
}

}  // namespace fluister
