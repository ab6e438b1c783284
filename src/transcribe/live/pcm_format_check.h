#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace fluister {

// Notices raw PCM that is not the 16 kHz mono that live transcription needs. Raw PCM has no header, and in the wrong
// format it just gives no text or nonsense. Two signs reveal the mistake:
//
// The pace. A recorder delivers audio in real time, so its bytes per second give away its format. The pace counts only
// if it matches one common format for several seconds in a row. A file that is piped in has no such pace: it arrives
// all at once, and from then on as fast as it is transcribed, which the caller reports with ignore_pace().
//
// Interleaved channels. In mono audio, the step from an even sample to the next is on average as large as the step from
// an odd one, and a step over two samples is no smaller. Two similar channels break the first rule, and two different
// channels break the second. This sign also works for a file.
class PcmFormatCheck {
 public:
  // Takes the bytes of one read, which returned `seconds` after any fixed moment. Returns a warning at most once.
  std::optional<std::string> add(std::span<const std::uint8_t> bytes, double seconds);

  // Call this when the reader makes the source wait, because the pace is then no longer the source's own.
  void ignore_pace() { uses_pace_ = false; }

 private:
  std::optional<std::string> check_pace(std::size_t byte_count, double seconds);
  std::optional<std::string> check_channels(std::span<const std::uint8_t> bytes);

  bool has_warned_ = false;

  bool uses_pace_ = true;
  std::optional<double> interval_start_;
  std::size_t interval_bytes_ = 0;
  std::size_t matched_format_ = 0;  // The format that the last `matching_intervals_` intervals all matched.
  int matching_intervals_ = 0;

  std::vector<std::uint8_t> block_;  // The bytes that do not yet fill a block.
  std::int64_t audible_blocks_ = 0;
  std::int64_t stereo_blocks_ = 0;
};

}  // namespace fluister
