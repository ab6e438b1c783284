#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "audio/decoding/byte_stream.h"

namespace fluister {

// Finds where the sound in the data chunk of a WAV, RF64, W64, AIFF or CAF file really ends.
//
// The size in the header cannot be trusted. A program that writes to a pipe leaves a placeholder there, and a recorder
// that crashes leaves the size of its last update. But reading on to the end of the file would decode the chunks and
// tags that valid files have after their sound. So the bytes at the stated end decide: if they start a chunk or a tag,
// or are a little padding, the size is right. Otherwise it is stale, and the sound goes on until the end of the file,
// or until a series of chunks and tags that reaches exactly to the end of the file.
class DataChunk {
 public:
  // How a chunk's header states its size.
  enum class Layout { little_endian, big_endian, caf, wave64 };

  // For a WAV or RF64 file whose sound starts at `start`. None if the data chunk's header does not precede that.
  static std::optional<DataChunk> of_wav(ByteStream& bytes, std::int64_t start);

  // `stated_size` is none for a placeholder.
  DataChunk(ByteStream& bytes, Layout layout, std::int64_t start, std::optional<std::int64_t> stated_size);

  // Like ByteStream::read(), but it ends where the sound does.
  std::size_t read(std::span<std::uint8_t> buffer);

  // Whether the header is known not to give the size. A pipe shows a stale size only once it has been read that far.
  bool is_open_ended() const { return !stated_end_; }
  // Once read() has ended: the bytes of sound that the header promised and the file lacks, and those of another
  // recording that was appended whole, which FFmpeg does not decode.
  std::int64_t missing_bytes() const;

 private:
  enum class Trailer { none, broken, torn, whole };

  void judge_stated_end();
  bool is_padding(std::int64_t position) const;
  bool starts_trailer(std::int64_t position) const;
  std::size_t count_sound(std::int64_t position, std::string_view block);
  Trailer follow_trailer(std::int64_t position) const;
  std::optional<std::int64_t> size_of_part(std::string_view header) const;

  ByteStream* bytes_;
  Layout layout_;
  std::int64_t start_;
  std::optional<std::int64_t> stated_end_;
  std::int64_t riff_end_ = 0;
  std::optional<std::int64_t> end_;  // Once it is certain.
  std::int64_t appended_bytes_ = 0;
};

}  // namespace fluister
