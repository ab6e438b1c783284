#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "base/files.h"
#include "base/thread_pool.h"
#include "fluister/cancellation.h"
#include "graph/prepared_parts.h"

// The file of prepared weights: a header, a directory in JSON, and the parts. Checksums cover all that is read.
namespace fluister {

// What the parts were made from, and by what.
struct PreparedOrigin {
  std::string maker;
  std::uint64_t stamp = 0;  // See model_identity.h.
  std::uint64_t contents = 0;
};

class PreparedFile {
 public:
  // Maps it and checks its directory. Throws if that is damaged.
  explicit PreparedFile(const std::filesystem::path& path);

  const PreparedOrigin& origin() const { return origin_; }

  // Reads them all once, and throws if any is damaged. They last as long as this does.
  PreparedParts verified_parts(ThreadPool& threads, const Cancellation* cancellation) const;

 private:
  InputFile file_;
  Mapping mapping_;
  PreparedOrigin origin_;
  PreparedParts parts_;
  std::uint64_t checksum_ = 0;
};

// The file appears whole or not at all, and whoever has mapped an earlier one keeps that.
void write_prepared_file(const std::filesystem::path& path, const PreparedOrigin& origin, const PreparedParts& parts,
                         ThreadPool& threads, const Cancellation* cancellation);

}  // namespace fluister
