#include "runtime/weight_cache.h"

#include <algorithm>
#include <chrono>
#include <fstream>
#include <system_error>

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

// A process that is killed while it writes leaves a temporary file of hundreds of megabytes.
void remove_abandoned_files(const fs::path& folder) {
  const auto long_ago = fs::file_time_type::clock::now() - std::chrono::hours(1);
  std::error_code ignored;
  for (fs::directory_iterator entry(folder, ignored), end; entry != end; entry.increment(ignored)) {
    const bool temporary = entry->path().filename().string().starts_with(AtomicFile::kTemporaryPrefix);
    if (temporary && entry->last_write_time(ignored) < long_ago) fs::remove(entry->path(), ignored);
  }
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
  if (device.prepared_format().empty()) return;
  // The name includes the file format, because the same model in two formats has one fingerprint but different
  // contents.
  std::string format = checkpoint.format;
  std::replace(format.begin(), format.end(), ' ', '-');
  name_ = fmt::format("{}{}-{}{}", prepared_name_prefix(fingerprint_), format, device.prepared_format(),
                      kPreparedExtension);
  std::string refusal;
  if (!checkpoint.files.empty() && try_to_open(checkpoint.files.front().parent_path() / name_, refusal)) return;
  if (!folder_.empty() && try_to_open(folder_ / name_, refusal)) return;
  if (!refusal.empty()) say(options.on_warning, "Not using the prepared weights: {}", refusal);
  say(options.on_note, "Preparing this model's weights for {}. Later runs will start at once.", device.info().name);
}

// A copy of a model has different file times, so its contents must be hashed. A marker file records the match, so that
// each copy is hashed only once.
bool WeightCache::has_contents(std::uint64_t contents) const {
  const fs::path mark = folder_ / fmt::format("{}copy-{:016x}-{:016x}{}", prepared_name_prefix(fingerprint_), stamp_,
                                              contents, kPreparedExtension);
  std::error_code ignored;
  if (!folder_.empty() && fs::exists(mark, ignored)) return true;
  if (contents_of(checkpoint_, device_.threads(), options_.cancellation) != contents) return false;
  if (!folder_.empty() && stamp_of(checkpoint_) == stamp_) {
    fs::create_directories(folder_, ignored);
    const std::ofstream empty(mark);
  }
  return true;
}

bool WeightCache::try_to_open(const fs::path& path, std::string& refusal) {
  std::error_code unreachable;
  if (!fs::exists(path, unreachable)) return false;
  try {
    auto file = std::make_unique<PreparedFile>(path);
    const PreparedOrigin& origin = file->origin();
    if (origin.producer != producer_of(device_.info())) {
      fail(ErrorKind::file, "{} was made by another version: {}.", path.string(), origin.producer);
    }
    if (origin.stamp != stamp_ && !has_contents(origin.contents)) {
      fail(ErrorKind::file, "{} was made before the model changed.", path.string());
    }
    parts_ = file->verified_parts(device_.threads(), options_.cancellation);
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
    remove_abandoned_files(folder_);
    const PreparedOrigin origin = {producer_of(device_.info()), stamp_,
                                   contents_of(checkpoint_, device_.threads(), options_.cancellation)};
    if (stamp_of(checkpoint_) != stamp_) fail(ErrorKind::file, "The model changed while it was read.");
    write_prepared_file(folder_ / name_, origin, parts_, device_.threads(), options_.cancellation);
    path_ = folder_ / name_;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::file) throw;
    say(options_.on_warning,
        "The prepared weights cannot be saved, so every start will be this slow. {} Set FLUISTER_CACHE to a "
        "writable folder.",
        error.what());
  }
}

}  // namespace fluister
