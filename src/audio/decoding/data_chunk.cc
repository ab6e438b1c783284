#include "audio/decoding/data_chunk.h"

#include <algorithm>
#include <array>
#include <string>
#include <tuple>

#include "audio/decoding/ffmpeg.h"
#include "audio/decoding/tags.h"

namespace fluister {
namespace {

// How the chunks and tags that commonly follow the sound begin.
constexpr auto kTrailerNames =
    std::to_array<std::string_view>({"LIST", "list", "ID3", "id3 ", "bext", "cue ", "smpl", "iXML", "JUNK", "fact",
                                     "PEAK", "_PMX", "SMV0", "APET", "TAG", "RIFF"});
// For each of the first two bytes and each of its values, a bit for every name that has it. This makes it cheap to
// search all of a file's sound.
constexpr auto kTrailerNameBits = [] {
  std::array<std::array<std::uint32_t, 256>, 2> bits{};
  for (std::size_t name = 0; name < kTrailerNames.size(); ++name) {
    for (const std::size_t i : {0, 1}) bits[i][static_cast<unsigned char>(kTrailerNames[name][i])] |= 1U << name;
  }
  return bits;
}();

constexpr int kMaxTrailerParts = 64;
constexpr std::int64_t kMaxChunkSize = std::int64_t{1} << 48;
// Four printable bytes are common in loud sound, but are then seldom followed by a size as small as this.
constexpr std::int64_t kMaxTornChunkSize = 1 << 24;
// After a stale size, chunks of unknown names are looked for only this close to the end of a file.
constexpr std::int64_t kMaxUnknownTrailerSize = 1 << 18;
// Writers fill a file up to the size of a sector with anything, or to that of a block with zeros.
constexpr std::size_t kMaxStrayBytes = 512;
constexpr std::size_t kMaxZeroPadding = 4096;

// Writers that cannot go back to the header leave zero, the largest size, or one just about 2 GiB.
bool is_placeholder_size(std::uint32_t size) {
  return size == 0 || size >= 0xffff0000 || (size >= 0x7fff0000 && size <= 0x80000000);
}

bool starts_with_chunk_name(std::string_view bytes) {
  return bytes.size() >= 4 && std::ranges::all_of(bytes.substr(0, 4), [](char c) { return c >= ' ' && c <= '~'; });
}

// The first index from `i` on at which two bytes could start a known name, or that of the last byte.
std::size_t skip_to_possible_name(std::string_view block, std::size_t i) {
  const auto bits = [&](std::size_t which) {
    return kTrailerNameBits[which][static_cast<unsigned char>(block[i + which])];
  };
  while (i + 1 < block.size() && (bits(0) & bits(1)) == 0) ++i;
  return i;
}

// Also if `bytes` ends inside the name.
bool may_start_known_trailer(std::string_view bytes) {
  return std::ranges::any_of(kTrailerNames,
                             [&](std::string_view name) { return bytes.starts_with(name) || name.starts_with(bytes); });
}

}  // namespace

std::optional<DataChunk> DataChunk::of_wav(ByteStream& bytes, std::int64_t start) {
  const std::string head = bytes.peek(0, 36);
  const std::string header = bytes.peek(start - 8, 8);
  if (header.size() < 8 || !header.starts_with("data")) return std::nullopt;
  const bool is_big_endian = head.starts_with("RIFX");
  const auto number = [&](const char* field) -> std::uint32_t {
    return is_big_endian ? AV_RB32(field) : AV_RL32(field);
  };
  std::optional<std::int64_t> size;
  if (head.size() == 36 && head.compare(12, 4, "ds64") == 0) {
    // RF64 has its true size in this first chunk.
    const std::uint64_t long_size = AV_RL64(&head[28]);
    if (long_size > 0 && long_size < kMaxChunkSize) size = static_cast<std::int64_t>(long_size);
  } else if (!is_placeholder_size(number(&header[4]))) {
    size = number(&header[4]);
  }
  DataChunk chunk(bytes, is_big_endian ? Layout::big_endian : Layout::little_endian, start, size);
  if (head.starts_with("RIF") && !is_placeholder_size(number(&head[4]))) {
    chunk.riff_end_ = std::int64_t{8} + number(&head[4]);
  }
  if (size && bytes.seekable()) chunk.judge_stated_end();
  return chunk;
}

DataChunk::DataChunk(ByteStream& bytes, Layout layout, std::int64_t start, std::optional<std::int64_t> stated_size)
    : bytes_(&bytes), layout_(layout), start_(start) {
  if (stated_size) stated_end_ = start + *stated_size;
}

std::size_t DataChunk::read(std::span<std::uint8_t> buffer) {
  const std::int64_t position = bytes_->position();
  if (!end_ && position == stated_end_) judge_stated_end();
  if (const std::optional<std::int64_t> limit = end_ ? end_ : stated_end_) {
    if (position >= *limit) return 0;
    return bytes_->read(buffer.first(std::min<std::int64_t>(std::ssize(buffer), *limit - position)));
  }
  const std::size_t count = bytes_->read(buffer);
  const std::size_t sound = count_sound(position, {reinterpret_cast<const char*>(buffer.data()), count});
  if (sound < count) std::ignore = bytes_->seek(position + static_cast<std::int64_t>(sound));  // It was just there.
  return sound;
}

std::int64_t DataChunk::missing_bytes() const {
  return appended_bytes_ + std::max<std::int64_t>(stated_end_.value_or(0) - bytes_->position(), 0);
}

void DataChunk::judge_stated_end() {
  const std::int64_t end = *stated_end_;
  // A chunk should be padded to an even size, or in W64 to a multiple of eight. Not every writer does that.
  const std::int64_t padded = layout_ == Layout::wave64 ? (end + 7) / 8 * 8 : end + 1;
  const bool may_be_padded = layout_ == Layout::wave64 || (end - start_) % 2 != 0;
  if (is_padding(end) || starts_trailer(end) || (may_be_padded && starts_trailer(padded))) {
    end_ = end;
    const std::string next = bytes_->peek(end, kTagHeaderSize);
    if (next.starts_with("data") || (next.starts_with("RIFF") && next.find("WAVE") == 8)) {
      appended_bytes_ = std::min(size_of_part(next).value_or(0), bytes_->size() - end);
    }
  } else {
    stated_end_.reset();
  }
}

bool DataChunk::is_padding(std::int64_t position) const {
  const std::string rest = bytes_->peek(position, kMaxZeroPadding + 1);
  return rest.size() < kMaxStrayBytes ||
         (rest.size() <= kMaxZeroPadding && rest.find_first_not_of('\0') == std::string::npos);
}

// A trailer counts even if its end is torn off or followed by garbage, as long as its start is convincing.
bool DataChunk::starts_trailer(std::int64_t position) const {
  const Trailer trailer = follow_trailer(position);
  // W64 names its chunks by GUIDs, so there only the sizes can convince.
  if (trailer == Trailer::none || trailer == Trailer::whole || layout_ == Layout::wave64) {
    return trailer == Trailer::whole;
  }
  const std::string header = bytes_->peek(position, kTagHeaderSize);
  const std::int64_t size = size_of_part(header).value_or(0);
  return may_start_known_trailer(header) || position + size <= riff_end_ ||
         (trailer == Trailer::torn && size < kMaxTornChunkSize);
}

// Returns how many bytes at the start of `block` can be passed on as sound now.
std::size_t DataChunk::count_sound(std::int64_t position, std::string_view block) {
  const bool is_near_end = bytes_->seekable() && position + std::ssize(block) > bytes_->size() - kMaxUnknownTrailerSize;
  for (std::size_t i = 0; i < block.size(); ++i) {
    if (!is_near_end) i = skip_to_possible_name(block, i);
    const std::string_view rest = block.substr(i);
    const std::int64_t here = position + static_cast<std::int64_t>(i);
    const bool may_be_unknown_chunk =
        is_near_end && starts_with_chunk_name(rest) && size_of_part(rest).value_or(0) <= bytes_->size() - here;
    if (!may_be_unknown_chunk && !may_start_known_trailer(rest)) continue;
    // Following a trailer waits for a pipe, which must not hold up the sound before it.
    if (i > 0) return i;
    if (follow_trailer(here) == Trailer::whole) {
      end_ = here;
      return 0;
    }
  }
  return block.size();
}

// Steps from each chunk or tag to the next, and tells how that ends.
DataChunk::Trailer DataChunk::follow_trailer(std::int64_t position) const {
  for (int part = 0; part < kMaxTrailerParts; ++part) {
    std::string header = bytes_->peek(position, kTagHeaderSize);
    if (part > 0 && header.empty()) return bytes_->peek(position - 1, 1).empty() ? Trailer::torn : Trailer::whole;
    if (part > 0 && layout_ == Layout::wave64) {
      position = (position + 7) / 8 * 8;
    } else if (part > 0 && header[0] == '\0') {
      ++position;
    }
    header = bytes_->peek(position, kTagHeaderSize);
    if (part > 0 && header.empty()) return Trailer::whole;
    const std::optional<std::int64_t> size = size_of_part(header);
    if (!size) return part == 0 ? Trailer::none : Trailer::broken;
    position += *size;
  }
  return Trailer::whole;
}

// Of a chunk or a bare tag, with its header.
std::optional<std::int64_t> DataChunk::size_of_part(std::string_view header) const {
  if (const std::optional<std::int64_t> size = size_of_tag(header)) return size;
  std::uint64_t size = 0;
  if (layout_ == Layout::wave64) {
    if (header.size() >= 24 && AV_RL64(&header[16]) >= 24) size = AV_RL64(&header[16]);
  } else if (header.size() >= 8 && starts_with_chunk_name(header)) {
    if (layout_ == Layout::little_endian) size = std::uint64_t{8} + AV_RL32(&header[4]);
    if (layout_ == Layout::big_endian) size = std::uint64_t{8} + AV_RB32(&header[4]);
    if (layout_ == Layout::caf && header.size() >= 12) size = 12 + AV_RB64(&header[4]);
  }
  if (size == 0 || size >= kMaxChunkSize) return std::nullopt;
  return static_cast<std::int64_t>(size);
}

}  // namespace fluister
