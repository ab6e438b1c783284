#include "runtime/weight_cache.h"

#include <algorithm>
#include <chrono>
#include <fstream>
#include <system_error>

#include "base/checksum.h"
#include "base/errors.h"
#include "checkpoint/model_identity.h"

namespace fluister {
namespace {

namespace fs = std::filesystem;

// Describes the software that makes a file. Any release may pack weights or compute frozen padding differently, and a
// faulty library, driver or kernel variant may have spoiled the padding.
std::string producer_of(const DeviceInfo& device) {
  constexpr const char* kRelease = "fluister " FLUISTER_VERSION;
  if (device.library.empty()) return kRelease;
  return fmt::format("{}, {} {} {}", kRelease, device.library, device.driver, device.instruction_set);
}

// Removes two kinds of files of hundreds of megabytes: the temporary file of a process that was killed while it wrote,
// and a file that differs from `name` only in the version of its layout, which ends the name.
void remove_useless_files(const fs::path& folder, const std::string& name) {
  const auto long_ago = fs::file_time_type::clock::now() - std::chrono::hours(1);
  const auto without_version = [](const std::string& file) { return file.substr(0, file.rfind('-')); };
  std::error_code ignored;
  for (fs::directory_iterator entry(folder, ignored), end; entry != end; entry.increment(ignored)) {
    const std::string other = entry->path().filename().string();
    const bool is_abandoned =
        other.starts_with(AtomicFile::kTemporaryPrefix) && entry->last_write_time(ignored) < long_ago;
    if (is_abandoned || (other != name && without_version(other) == without_version(name)))
      fs::remove(entry->path(), ignored);
  }
}

// Creates an empty file, or renews its time. A failure only means that the check which it records is done again.
void touch_marker(const fs::path& marker) {
  if (marker.empty()) return;
  std::error_code ignored;
  fs::create_directories(marker.parent_path(), ignored);
  fs::remove(marker, ignored);
  const std::ofstream empty(marker);
}

}  // namespace

std::string prepared_name_prefix(std::uint64_t fingerprint) { return fmt::format("{:016x}-", fingerprint); }

WeightCache::WeightCache(const Checkpoint& checkpoint, std::uint64_t fingerprint, Device& device,
                         const ModelOptions& options)
    : checkpoint_(checkpoint),
      device_(device),
      options_(options),
      folder_(options.cache_folder.value_or(default_cache_folder())),
      fingerprint_(fingerprint),
      stamp_(stamp_of(checkpoint)) {
  if (device.prepared_format().empty() || checkpoint.files.empty()) return;
  // The name includes the file format, because the same model in two formats has one fingerprint but different
  // contents.
  std::string format = checkpoint.format;
  std::replace(format.begin(), format.end(), ' ', '-');
  name_ = fmt::format("{}{}-{}{}", prepared_name_prefix(fingerprint_), format, device.prepared_format(),
                      kPreparedExtension);
  std::string refusal;
  if (try_to_open(checkpoint.files.front().parent_path() / name_, refusal)) return;
  if (!folder_.empty() && try_to_open(folder_ / name_, refusal)) return;
  if (!refusal.empty()) say(options.on_warning, "Not using the prepared weights: {}", refusal);
  say(options.on_note, "Preparing this model's weights for {}. Later runs will start at once.", device.info().name);
}

fs::path WeightCache::marker_for(std::string_view fact) const {
  if (folder_.empty()) return {};
  return folder_ / fmt::format("{}{}{}", prepared_name_prefix(fingerprint_), fact, kPreparedExtension);
}

// A copy of a model has different file times, so its contents must be hashed. A marker file records the match, so that
// each copy is hashed only once.
bool WeightCache::has_contents(std::uint64_t contents) const {
  const fs::path marker = marker_for(fmt::format("copy-{:016x}-{:016x}", stamp_, contents));
  std::error_code ignored;
  if (fs::exists(marker, ignored)) return true;
  if (contents_of(checkpoint_, device_.threads(), options_.cancellation) != contents) return false;
  if (stamp_of(checkpoint_) == stamp_) touch_marker(marker);
  return true;
}

// A file's times have a coarse resolution, so a change right after the last one may leave them the same. A marker
// therefore counts only if it is newer than the file.
void WeightCache::verify_once(const PreparedFile& file, const fs::path& path, const FileStamp& before_opening) const {
  const auto [size, time, status_time, inode] = before_opening;
  const std::uint64_t identity =
      checksum(fmt::format("{} {} {} {} {}", whole_path(path).string(), size, time, status_time, inode));
  const fs::path marker = marker_for(fmt::format("verified-{:016x}", identity));
  const auto is_unchanged = [&] { return stamp_of_file(path) == before_opening; };
  if (is_unchanged() && stamp_of_file(marker).time > std::max(time, status_time)) return;
  file.verify(device_.threads(), options_.cancellation);
  if (is_unchanged()) touch_marker(marker);
}

bool WeightCache::try_to_open(const fs::path& path, std::string& refusal) {
  std::error_code unreachable;
  if (!fs::exists(path, unreachable)) return false;
  try {
    const FileStamp stamp = stamp_of_file(path);
    auto file = std::make_unique<PreparedFile>(path);
    const PreparedOrigin& origin = file->origin();
    if (origin.producer != producer_of(device_.info())) {
      fail(ErrorKind::file, "{} was made by another version: {}.", path.string(), origin.producer);
    }
    if (origin.stamp != stamp_ && !has_contents(origin.contents)) {
      fail(ErrorKind::file, "{} was made before the model changed.", path.string());
    }
    verify_once(*file, path, stamp);
    parts_ = file->parts();
    file_ = std::move(file);
    path_ = path;
    return true;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::file) throw;
    refusal = error.what();
    return false;
  }
}

void WeightCache::keep() {
  if (name_.empty() || !path_.empty()) return;
  try {
    create_cache_folder(folder_);
    remove_useless_files(folder_, name_);
    const PreparedOrigin origin = {producer_of(device_.info()), stamp_,
                                   contents_of(checkpoint_, device_.threads(), options_.cancellation)};
    if (stamp_of(checkpoint_) != stamp_) fail(ErrorKind::file, "The model changed while it was read.");
    const fs::path path = folder_ / name_;
    write_prepared_file(path, origin, parts_, device_.threads(), options_.cancellation);
    const FileStamp stamp = stamp_of_file(path);
    verify_once(PreparedFile(path), path, stamp);
    path_ = path;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::file) throw;
    say(options_.on_warning,
        "The prepared weights cannot be saved, so every start will be this slow. {} Set FLUISTER_CACHE to a "
        "writable folder.",
        error.what());
  }
}

}  // namespace fluister
