#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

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
//
// Of a pipe, the last 8 MiB that were read are kept. So the bytes around a fault can be examined after FFmpeg has
// passed them, in the same way as those of a file.
class ByteStream {
 public:
  ByteStream(const ByteSource& source, const Cancellation* cancellation);
  ByteStream(const ByteStream&) = delete;
  ByteStream& operator=(const ByteStream&) = delete;

  // For messages.
  const std::string& name() const { return name_; }
  bool seekable() const { return seekable_; }
  // The first bytes that were read, up to 64 KiB. A pipe could not give them again.
  std::string_view beginning() const { return beginning_; }
  std::int64_t position() const { return position_; }
  // The first position that seek() and peek() can still reach.
  std::int64_t earliest() const { return kept_from_; }

  // Waits for at least one byte. Returns how many it read, or 0 at the end.
  std::size_t read(std::span<std::uint8_t> bytes);
  // Returns the `count` bytes at `offset` without moving, and waits for a pipe to give them. It returns fewer at the
  // end of the stream, and none that lie before earliest() or more than 32 MiB ahead in a pipe.
  std::string peek(std::int64_t offset, std::size_t count);
  // A pipe can only go back, as far as earliest().
  [[nodiscard]] bool seek(std::int64_t offset);

  // Of a pipe, as much as has arrived.
  std::int64_t size() const;

 private:
  std::size_t read_file(std::span<std::uint8_t> bytes);
  std::size_t copy_from_memory(std::int64_t offset, std::span<std::uint8_t> bytes) const;
  bool keep_more();
  [[noreturn]] void fail_to(const char* action, const std::system_error& error) const;

  std::string name_;
  const Cancellation* cancellation_;
  std::optional<std::span<const std::uint8_t>> embedded_;
  FileHandle file_;
  bool seekable_ = false;
  std::int64_t origin_ = 0;  // Standard input may be a file of which another program has read a part.
  std::string beginning_;
  std::int64_t position_ = 0;
  std::vector<std::uint8_t> kept_;  // Of a pipe.
  std::int64_t kept_from_ = 0;
  bool pipe_ended_ = false;
};

}  // namespace fluister
