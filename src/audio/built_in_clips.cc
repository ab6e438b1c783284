#include "audio/built_in_clips.h"

#include <array>

#include "base/errors.h"
#include "fluister/audio.h"

namespace fluister {
namespace embedded {
std::span<const std::uint8_t> short_clip();
std::span<const std::uint8_t> medium_clip();
std::span<const std::uint8_t> long_clip();
}  // namespace embedded

std::vector<float> built_in_clip(int index) {
  if (index < 0 || index >= kBuiltInClips) {
    fail(ErrorKind::invalid_argument, "There is no built-in clip {}. Choose from 0 to {}.", index, kBuiltInClips - 1);
  }
  const std::array<std::span<const std::uint8_t>, kBuiltInClips> files = {
      embedded::short_clip(), embedded::medium_clip(), embedded::long_clip()};
  constexpr int kMaxSeconds = 10;
  std::vector<float> samples(kMaxSeconds * kSampleRate);
  samples.resize(open_audio_bytes(std::as_bytes(files[index]), "A built-in clip")->read(samples));
  return samples;
}

std::vector<float> built_in_speech(std::size_t samples) {
  std::vector<float> speech;
  for (int clip = 0; speech.size() < samples; ++clip) {
    const std::vector<float> more = built_in_clip(clip % kBuiltInClips);
    speech.insert(speech.end(), more.begin(), more.end());
  }
  speech.resize(samples);
  return speech;
}

}  // namespace fluister
