#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "base/file_handle.h"

namespace fluister {

// A disk cache for what a device is slow to make, such as compiled kernels. Losing a file costs only time.
class KeptFiles {
 public:
  // The files go in the subfolder `kind`. `producer` describes the hardware and software that produce them, and each
  // `producer` gets its own folder. If `cache_folder` is empty, nothing is saved.
  KeptFiles(const std::filesystem::path& cache_folder, std::string_view kind, std::string_view producer);

  static std::string hash_of(std::string_view bytes);

  // Returns an empty string if the file is missing or fails its checksum. Drivers may crash on damaged data.
  std::string find(std::string_view name) const;
  // False if it cannot be written.
  bool keep(std::string_view name, std::string_view contents) const;
  void remove(std::string_view name) const;
  // Empty if nothing is saved.
  std::filesystem::path path_of(std::string_view name) const { return folder_.empty() ? folder_ : folder_ / name; }

  // Waits until no other process or thread holds the lock, and then holds it for as long as the result lives. If the
  // folder cannot be written, there is nothing to guard.
  FileHandle lock() const;

 private:
  std::filesystem::path folder_;
};

}  // namespace fluister
