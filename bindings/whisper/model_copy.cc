#include "model_copy.h"

#include <fstream>
#include <random>
#include <vector>

#include "log.h"

namespace fluister::whisper_cpp {
namespace {

namespace fs = std::filesystem;

void copy_all(const whisper_model_loader& loader, const fs::path& path) {
  std::ofstream file(path, std::ios::binary);
  std::vector<char> bytes(1 << 20);
  for (std::size_t count = 1; file && count > 0 && !loader.eof(loader.context);) {
    count = std::min(loader.read(loader.context, bytes.data(), bytes.size()), bytes.size());
    file.write(bytes.data(), static_cast<std::streamsize>(count));
  }
  file.close();
  if (file) return;
  throw Error(ErrorKind::file,
              fmt::format("Cannot copy the model to {}. Make room there, or load it from a file.", path.string()));
}

}  // namespace

ModelCopy::ModelCopy(const whisper_model_loader& loader) {
  std::random_device random;
  do {
    folder_ = fs::temp_directory_path() / fmt::format("fluister-{:08x}{:08x}", random(), random());
  } while (!fs::create_directory(folder_));
  try {
    fs::permissions(folder_, fs::perms::owner_all);
    copy_all(loader, path());
  } catch (...) {
    remove();
    throw;
  }
}

ModelCopy::~ModelCopy() { remove(); }

void ModelCopy::remove() const noexcept {
  std::error_code left_behind;
  fs::remove_all(folder_, left_behind);
}

}  // namespace fluister::whisper_cpp
