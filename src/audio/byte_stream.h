#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/file_handle.h"
#include "fluister/cancellation.h"

namespace fluister {

// With neither, standard input.
struct ByteSource {
  std::optional<std::filesystem::path> path;
  std::optional<std::span<const std::uint8_t>> embedded;
  std::string_view name;      // For messages. Empty: its path, or "standard input".
  bool stands_alone = false;  // The file at `path` may not refer to others, as a playlist does.
};

// The bytes of a file, a pipe or memory. FFmpeg's own readers would take a name for an address, and could not
// be cancelled while they wait for a pipe.
class ByteStream {
 public:
  ByteStream(const ByteSource& source, const Cancellation* cancellation);
  ByteStream(const ByteStream&) = delete;
  ByteStream& operator=(const ByteStream&) = delete;

  // For messages.
  const std::string& name() const { return name_; }
  bool seekable() const { return seekable_; }
  // The first bytes that were read, up to 64 KiB or the first seek. A pipe could not give them again.
  std::string_view beginning() const { return beginning_; }

  // Waits for at least one byte. Returns how many it read, or 0 at the end.
  std::size_t read(std::span<std::uint8_t> bytes);

  // Only for a seekable stream.
  std::int64_t size() const;
  [[nodiscard]] bool seek(std::int64_t offset);

 private:
  std::size_t read_file(std::span<std::uint8_t> bytes);
  std::size_t read_embedded(std::span<std::uint8_t> bytes);
  [[noreturn]] void fail_to(const char* action, const std::system_error& error) const;

  std::string name_;
  const Cancellation* cancellation_;
  std::optional<std::span<const std::uint8_t>> embedded_;
  std::size_t embedded_position_ = 0;
  FileHandle file_;
  bool seekable_ = false;
  std::int64_t origin_ = 0;  // Standard input may be a file of which another program has read a part.
  std::string beginning_;
  bool has_sought_ = false;
};

}  // namespace fluister
