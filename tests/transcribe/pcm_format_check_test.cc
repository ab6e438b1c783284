#include "transcribe/live/pcm_format_check.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "transcribe/tiny_model.h"

namespace fluister {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using Bytes = std::vector<std::uint8_t>;

// Interleaves one channel for each gain.
Bytes pcm_of(const char* clip, const std::vector<float>& gains) {
  Bytes bytes;
  for (const float sample : samples_of(clip)) {
    for (const float gain : gains) {
      const auto value = static_cast<std::uint16_t>(std::lround(std::clamp(sample * gain, -1.0f, 1.0f) * 32767));
      bytes.insert(bytes.end(), {static_cast<std::uint8_t>(value), static_cast<std::uint8_t>(value >> 8)});
    }
  }
  return bytes;
}

// Feeds `bytes` in pieces of an odd size. `arrival` gives the time at which the byte at an offset arrives.
std::vector<std::string> warnings_for(const Bytes& bytes, const std::function<double(double offset)>& arrival,
                                      PcmFormatCheck check = {}) {
  constexpr std::size_t kPiece = 4095;
  std::vector<std::string> warnings;
  for (std::size_t offset = 0; offset + kPiece <= bytes.size(); offset += kPiece) {
    const auto warning = check.add(std::span(bytes).subspan(offset, kPiece), arrival(static_cast<double>(offset)));
    if (warning) warnings.push_back(*warning);
  }
  return warnings;
}

auto at_pace(double bytes_per_second) {
  return [=](double offset) { return offset / bytes_per_second; };
}

TEST(PcmFormatCheck, ASteadyPaceNamesTheFormatOnce) {
  const Bytes silence(2'000'000);
  EXPECT_THAT(warnings_for(silence, at_pace(192'000)),
              ElementsAre(HasSubstr("6 times real time, which suggests 48 kHz stereo,")));
  EXPECT_THAT(warnings_for(silence, at_pace(88'200)), ElementsAre(HasSubstr("44.1 kHz mono")));
  EXPECT_THAT(warnings_for(silence, at_pace(16'000)), ElementsAre(HasSubstr("8 kHz mono")));
}

TEST(PcmFormatCheck, ThePaceIsRecognizedAfterABurstAndInLargeBuffers) {
  const auto arrival = [](double offset) { return std::max(0.0, 2 * std::floor(offset / 192'000) - 4); };
  EXPECT_THAT(warnings_for(Bytes(2'000'000), arrival), ElementsAre(HasSubstr("48 kHz mono")));
}

TEST(PcmFormatCheck, MonoSpeechInRealTimeOrFromAFileGetsNoWarning) {
  const Bytes speech = pcm_of("list.opus", {1});
  for (const double pace : {32'000.0, 130'000.0, 1e9}) EXPECT_THAT(warnings_for(speech, at_pace(pace)), IsEmpty());
  // A download that keeps getting faster passes through the pace of several formats.
  EXPECT_THAT(warnings_for(speech, [](double offset) { return std::sqrt(offset / 5'000); }), IsEmpty());
}

TEST(PcmFormatCheck, APaceThatTheReaderImposesGetsNoWarning) {
  PcmFormatCheck check;
  check.ignore_pace();
  EXPECT_THAT(warnings_for(Bytes(2'000'000), at_pace(192'000), check), IsEmpty());
}

TEST(PcmFormatCheck, StereoIsRecognizedFromTheSamples) {
  for (const float right : {1.0f, 0.8f, 0.0f, -1.0f}) {
    EXPECT_THAT(warnings_for(pcm_of("sample.opus", {1, right}), at_pace(1e9)),
                ElementsAre(HasSubstr("interleaved stereo")))
        << right;
  }
}

}  // namespace
}  // namespace fluister
