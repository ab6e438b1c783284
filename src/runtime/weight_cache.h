#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "checkpoint/checkpoint.h"
#include "fluister/model.h"
#include "graph/device.h"
#include "runtime/prepared_file.h"

namespace fluister {

// Finds a model's prepared weights for a device, and keeps new ones. Whatever goes wrong there costs only time.
class WeightCache {
 public:
  // Looks beside the model, and then in the options' cache folder. All arguments must outlive the call of keep().
  WeightCache(const Checkpoint& checkpoint, std::uint64_t fingerprint, Device& device, const ModelOptions& options);

  // The file that the parts came from or went to. Empty if there is none.
  const std::filesystem::path& path() const { return path_; }

  // Empty if none were found. Those that were last as long as the result of take_file().
  PreparedParts& parts() { return parts_; }
  std::unique_ptr<PreparedFile> take_file() { return std::move(file_); }

  // Writes the parts, unless they were found. A failure is a warning.
  void keep();

 private:
  bool has_contents(std::uint64_t contents) const;
  // Sets `refusal` if the file is there but cannot be used.
  bool try_to_open(const std::filesystem::path& path, std::string& refusal);

  const Checkpoint& checkpoint_;
  Device& device_;
  const ModelOptions& options_;
  std::filesystem::path folder_;
  std::uint64_t fingerprint_;
  std::uint64_t stamp_;
  std::string name_;
  std::filesystem::path path_;
  std::unique_ptr<PreparedFile> file_;
  PreparedParts parts_;
};

inline constexpr std::string_view kPreparedExtension = ".prepared";

// How the names of a model's prepared files begin, whatever their device.
std::string prepared_name_prefix(std::uint64_t fingerprint);

}  // namespace fluister
