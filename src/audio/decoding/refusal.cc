#include "audio/decoding/refusal.h"

#include <cstdint>
#include <string>

#include "audio/decoding/ffmpeg.h"
#include "base/ascii.h"

namespace fluister {
namespace {

constexpr int kMaxBoxesSearched = 1000;
constexpr std::uint64_t kMaxBoxSize = std::uint64_t{1} << 48;

[[noreturn]] void refuse_dictation(const ByteStream& bytes) {
  fail(ErrorKind::bad_audio,
       "{} is a DSS or DS2 dictation whose codec is not supported. Export it as WAV with the recorder's software.",
       bytes.name());
}

}  // namespace

void refuse_if_dictation(const ByteStream& bytes) {
  // The first byte is the size of the header in blocks. An encrypted file has the last of these names.
  const std::string_view start = bytes.beginning().substr(0, 4);
  if (start.size() < 4 || static_cast<unsigned char>(start[0]) > 8) return;
  if (start.ends_with("dss") || start.ends_with("ds2") || start.ends_with("enc")) refuse_dictation(bytes);
}

void refuse_if_unfinished(ByteStream& bytes) {
  if (bytes.beginning().substr(0, 8).find("ftyp") != 4) return;
  // An MP4 is a series of boxes, each of which starts with its size and name. A recorder writes the index last.
  std::int64_t position = 0;
  for (int box = 0; box < kMaxBoxesSearched; ++box) {
    const std::string header = bytes.peek(position, 16);
    if (header.size() < 16) break;
    const std::uint64_t size = AV_RB32(header.data()) == 1 ? AV_RB64(&header[8]) : AV_RB32(header.data());
    if (size < 8 || size > kMaxBoxSize) break;
    position += static_cast<std::int64_t>(size);
    // A HEIF picture has the second box in place of an index.
    const std::string name = header.substr(4, 4);
    if ((name == "moov" || name == "meta") && !bytes.peek(position - 1, 1).empty()) return;
  }
  // A pipe may have had an index among the bytes that are no longer kept.
  if (bytes.earliest() > 0 && bytes.beginning().find("moov") != std::string_view::npos) return;
  fail(ErrorKind::bad_audio,
       "{} is a recording that was never finished, or an incomplete copy: its index is missing. Get a complete copy, "
       "or rebuild the index with an MP4 repair tool.",
       bytes.name());
}

void refuse_as_unreadable(ByteStream& bytes, int status) {
  refuse_if_dictation(bytes);
  refuse_if_unfinished(bytes);
  if (ascii_lower_case(bytes.name()).ends_with(".ds2")) refuse_dictation(bytes);
  if (status == AVERROR_PATCHWELCOME) {
    fail(ErrorKind::bad_audio, "{} has sound whose codec is not supported. Export it as WAV or FLAC.", bytes.name());
  }
  fail(ErrorKind::bad_audio,
       "{} is not audio or video that FFmpeg can read. Check that it is the right file, complete, and local.",
       bytes.name());
}

}  // namespace fluister
