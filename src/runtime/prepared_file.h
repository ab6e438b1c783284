#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "base/files.h"
#include "base/thread_pool.h"
#include "fluister/cancellation.h"
#include "graph/prepared_parts.h"

// The file format of the packed-weight cache: a header, a directory in JSON, and the parts, each aligned to 64 bytes.
// One checksum covers the directory and another covers the parts. weight_cache.h explains how these files are used.
namespace fluister {

// The software that packed the weights, and the model files that they came from.
struct PreparedOrigin {
  std::string producer;     // Stored under the key "maker", which existing files have.
  std::uint64_t stamp = 0;  // See model_identity.h.
  std::uint64_t contents = 0;
};

class PreparedFile {
 public:
  // Maps the file and checks its directory. Throws if the directory is damaged.
  explicit PreparedFile(const std::filesystem::path& path);

  const PreparedOrigin& origin() const { return origin_; }

  // The parts are valid as long as this object lives.
  const PreparedParts& parts() const { return parts_; }
  // Reads all parts to verify their checksum, and throws if it is wrong.
  void verify(ThreadPool& threads, const Cancellation* cancellation) const;

 private:
  InputFile file_;
  Mapping mapping_;
  PreparedOrigin origin_;
  PreparedParts parts_;
  std::uint64_t checksum_ = 0;
};

// Writes the file atomically, and waits for the disk. A process that has mapped an earlier version keeps using that
// version.
void write_prepared_file(const std::filesystem::path& path, const PreparedOrigin& origin, const PreparedParts& parts,
                         ThreadPool& threads, const Cancellation* cancellation);

}  // namespace fluister
