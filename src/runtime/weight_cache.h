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

// The disk cache of packed weights, which users know as prepared weights.
//
// Quantizing and packing a model takes much longer than mapping the result. So the first start saves the packed
// weights, and any frozen padding, in one file (see prepared_file.h). Later starts map that file and use it in place,
// and processes that run at the same time share its pages. The caller constructs a WeightCache, passes parts() to
// Device::load(), which adds any missing parts, and then calls keep().
//
// The file's name has the model's fingerprint, its file format and the device's prepared_format(). The fingerprint
// covers only a sample of the weights, so a file is used only if it also passes three checks:
//  1. It was made by the same release of fluister, and the same library, driver and kernel variants.
//  2. The model's files have the same sizes and times as then, or else the same contents. Hashing the contents is
//     slow, so an empty marker file records each copy of the model that has passed.
//  3. Its checksums are right. That of the weights is slow too. It is verified when the file is written, and again
//     whenever the file's size, times or inode have changed. Another marker file records each state that has passed.
//
// A file that fails a check gives a warning and is made again. A failure to save is also only a warning, so a problem
// with the cache costs nothing but time. No lock is needed, because a file is replaced by renaming and never written in
// place. Two processes may both pack the same model, and the last rename wins.
class WeightCache {
 public:
  // Looks for a valid file beside the model, and then in the cache folder of `options`. All arguments must stay alive
  // until keep() has been called. A model without files is not cached.
  WeightCache(const Checkpoint& checkpoint, std::uint64_t fingerprint, Device& device, const ModelOptions& options);

  // The file that the parts were loaded from or saved to. Empty if there is none.
  const std::filesystem::path& path() const { return path_; }

  // Empty if no valid file was found. Parts from a file are valid as long as the result of take_file() lives.
  PreparedParts& parts() { return parts_; }
  std::unique_ptr<PreparedFile> take_file() { return std::move(file_); }

  // Saves the parts, unless they came from a file. A failure is reported as a warning.
  void keep();

 private:
  // Empty if there is no cache folder.
  std::filesystem::path marker_for(std::string_view fact) const;
  void verify_once(const PreparedFile& file, const std::filesystem::path& path, const FileStamp& before_opening) const;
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

// The common prefix of the names of a model's packed-weight files, for all devices.
std::string prepared_name_prefix(std::uint64_t fingerprint);

}  // namespace fluister
