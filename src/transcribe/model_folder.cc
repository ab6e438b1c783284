#include <algorithm>
#include <system_error>

#include "backends/devices.h"
#include "base/errors.h"
#include "base/files.h"
#include "base/guarded.h"
#include "runtime/weight_cache.h"
#include "transcribe/families.h"

namespace fluister {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code missing;
  for (fs::directory_iterator entry(folder, missing), end; entry != end; entry.increment(missing)) {
    files.push_back(entry->path());
  }
  return files;
}

std::vector<fs::path> prepared_files_in(const fs::path& folder, const StoredModel& model) {
  const std::string prefix = prepared_name_prefix(model.fingerprint);
  std::vector<fs::path> files = files_in(folder);
  std::erase_if(files, [&](const fs::path& file) {
    return file.extension() != kPreparedExtension || !file.filename().string().starts_with(prefix);
  });
  return files;
}

// A copy, not a link: making the folder read-only must not reach the original. It keeps the time, and so the stamp.
void copy_into(const fs::path& folder, const fs::path& source, const Cancellation* cancellation) {
  const fs::path target = folder / source.filename();
  std::error_code error;
  if (fs::equivalent(source, target, error)) return;
  const InputFile input(source);
  AtomicFile output(target);
  std::vector<std::byte> buffer(std::size_t{4} << 20);
  for (std::uint64_t done = 0; done < input.size(); done += buffer.size()) {
    throw_if_cancelled(cancellation);
    buffer.resize(std::min<std::uint64_t>(buffer.size(), input.size() - done));
    input.read(done, buffer);
    output.write(buffer);
  }
  output.commit();
  fs::last_write_time(target, fs::last_write_time(source, error), error);
}

}  // namespace

fs::path prepare_model_folder(const fs::path& path, const fs::path& folder, const ModelOptions& options) {
  return guarded([&] {
    if (options.device.precision.value_or(Precision::int8) != Precision::int8 ||
        (options.device.name != kOwnDevice && options.device.name != kAutomaticDevice) ||
        !options.encoder_device.empty() || !options.decoder_device.empty()) {
      fail(ErrorKind::invalid_argument, "Only the cpu device at int8 has weights to prepare.");
    }
    const StoredModel source = inspect_model(path);
    if (!files_in(folder).empty() && prepared_files_in(folder, source).empty()) {
      fail(ErrorKind::file, "{} already holds other files. Choose another folder.", folder.string());
    }
    create_folder(folder);

    // The prepared file comes first, so that a folder that is left unfinished is known as ours.
    ModelOptions loading = options;
    loading.device.name = kOwnDevice;
    loading.cache_folder = folder;
    const fs::path prepared = load_model(path, loading)->dispatcher->status().prepared_path;
    if (prepared.empty()) fail(ErrorKind::file, "Cannot write the prepared weights into {}.", folder.string());
    copy_into(folder, prepared, options.cancellation);
    std::error_code ignored;
    // The cache's marker files describe this machine, and the folder is made for others.
    for (const fs::path& file : prepared_files_in(folder, source)) {
      if (fs::is_empty(file, ignored)) fs::remove(file, ignored);
    }
    for (const fs::path& file : source.files) copy_into(folder, file, options.cancellation);
    return fs::is_directory(path, ignored) ? folder : folder / path.filename();
  });
}

void remove_prepared_weights(const fs::path& path, const fs::path& cache_folder) {
  for (const fs::path& file : guarded([&] { return prepared_files_in(cache_folder, inspect_model(path)); })) {
    std::error_code error;
    fs::remove(file, error);
    expect_success(error, "remove", file);
  }
}

}  // namespace fluister
