#include "transcribe/live/pcm_format_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>
#include <utility>

namespace fluister {
namespace {

struct PcmFormat {
  double bytes_per_second;
  std::string_view name;
};

constexpr double kExpectedBytesPerSecond = 32'000;
constexpr auto kCommonFormats = std::to_array<PcmFormat>({
    {16'000, "8 kHz mono"},
    {44'100, "22.05 kHz mono"},
    {48'000, "24 kHz mono"},
    {64'000, "16 kHz stereo or 32-bit samples"},
    {88'200, "44.1 kHz mono"},
    {96'000, "48 kHz mono"},
    {176'400, "44.1 kHz stereo"},
    {192'000, "48 kHz stereo"},
    {352'800, "44.1 kHz stereo with 32-bit samples"},
    {384'000, "48 kHz stereo with 32-bit samples"},
});

constexpr double kMinIntervalSeconds = 1;
constexpr int kMinMatchingIntervals = 3;
// Just under half the difference between 44.1 and 48 kHz.
constexpr double kMaxPaceError = 0.04;

constexpr std::size_t kBlockBytes = 8'000;  // A quarter of a second in the expected format.
constexpr int kMinStereoBlocks = 8;
// In squared 16-bit steps. Dither stays below this.
constexpr double kMinAudibleStepEnergy = 16;

enum class BlockKind { silent, mono, stereo };

BlockKind classify(std::span<const std::uint8_t> block) {
  const auto sample = [&](std::size_t i) { return static_cast<std::int16_t>(block[2 * i] | (block[2 * i + 1] << 8)); };
  const auto energy = [&](std::size_t from, std::size_t to) { return std::pow(sample(to) - sample(from), 2); };
  const std::size_t count = block.size() / 2;
  double from_even = 0;
  double from_odd = 0;
  double over_two = 0;
  for (std::size_t i = 0; i + 3 < count; i += 2) {
    from_even += energy(i, i + 1);
    from_odd += energy(i + 1, i + 2);
    over_two += energy(i, i + 2) + energy(i + 1, i + 3);
  }
  if (from_even + from_odd < kMinAudibleStepEnergy * static_cast<double>(count)) return BlockKind::silent;
  return 2 * from_even < from_odd || 2 * over_two < from_even + from_odd ? BlockKind::stereo : BlockKind::mono;
}

}  // namespace

std::optional<std::string> PcmFormatCheck::add(std::span<const std::uint8_t> bytes, double seconds) {
  if (has_warned_) return std::nullopt;
  std::optional<std::string> finding = check_channels(bytes);
  if (!finding && uses_pace_) finding = check_pace(bytes.size(), seconds);
  if (!finding) return std::nullopt;
  has_warned_ = true;
  return fmt::format(
      "Standard input {}, but it must be 16 kHz mono with 16-bit samples. Record in that format, or convert the audio "
      "with ffmpeg's output options -f s16le -ar 16000 -ac 1.",
      *finding);
}

// An interval starts and ends when a read returns, so the size of the source's buffers does not distort the pace.
std::optional<std::string> PcmFormatCheck::check_pace(std::size_t byte_count, double seconds) {
  if (!interval_start_) {
    interval_start_ = seconds;
    return std::nullopt;
  }
  interval_bytes_ += byte_count;
  if (seconds - *interval_start_ < kMinIntervalSeconds) return std::nullopt;
  const double pace = static_cast<double>(std::exchange(interval_bytes_, 0)) / (seconds - *interval_start_);
  interval_start_ = seconds;

  const auto matches = [&](const PcmFormat& one) { return std::abs(pace / one.bytes_per_second - 1) < kMaxPaceError; };
  const std::size_t format = std::ranges::find_if(kCommonFormats, matches) - kCommonFormats.begin();
  matching_intervals_ = std::exchange(matched_format_, format) == format ? matching_intervals_ + 1 : 1;
  if (format == kCommonFormats.size() || matching_intervals_ < kMinMatchingIntervals) return std::nullopt;
  const auto& [bytes_per_second, name] = kCommonFormats[format];
  return fmt::format("arrives at {:.2g} times real time, which suggests {}", bytes_per_second / kExpectedBytesPerSecond,
                     name);
}

// A hissing sound can make one mono block look like stereo, so three quarters of the audible blocks must agree.
std::optional<std::string> PcmFormatCheck::check_channels(std::span<const std::uint8_t> bytes) {
  block_.insert(block_.end(), bytes.begin(), bytes.end());
  for (; block_.size() >= kBlockBytes; block_.erase(block_.begin(), block_.begin() + kBlockBytes)) {
    const BlockKind kind = classify(std::span(block_).first(kBlockBytes));
    if (kind != BlockKind::silent) ++audible_blocks_;
    if (kind == BlockKind::stereo) ++stereo_blocks_;
  }
  if (stereo_blocks_ < kMinStereoBlocks || 4 * stereo_blocks_ < 3 * audible_blocks_) return std::nullopt;
  return "looks like interleaved stereo";
}

}  // namespace fluister
