#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace fluister {

// What a device was slow to make, such as compiled kernels. Losing a file costs only time.
class KeptFiles {
 public:
  // They lie under `kind`, apart from those of any other `maker`. With an empty `cache_folder`, nothing is kept.
  KeptFiles(const std::filesystem::path& cache_folder, std::string_view kind, std::string_view maker);

  static std::string hash_of(std::string_view bytes);

  // Empty if it is missing or damaged: drivers may crash on a damaged one.
  std::string find(std::string_view name) const;
  // False if it cannot be written.
  bool keep(std::string_view name, std::string_view contents) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace fluister
