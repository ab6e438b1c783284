#include "transcribe/other_tracks.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "fluister/error.h"
#include "fluister/output.h"

namespace fluister::cli {
namespace {

// The smallest peak-to-peak range within a second that counts as sound. It is about 60 dB below full scale, and well
// above dither.
constexpr float kMinSoundRange = 0.002f;

bool has_sound(const Input& input, int track) try {
  const std::unique_ptr<AudioSource> audio = input.open_part({.track = track});
  std::vector<float> samples(kSampleRate);
  while (const std::size_t count = audio->read(samples)) {
    const auto [lowest, highest] = std::ranges::minmax(std::span(samples).first(count));
    if (highest - lowest >= kMinSoundRange) return true;
  }
  return false;
} catch (const Error&) {
  return false;  // The main track's transcript does not depend on this one.
}

}  // namespace

void suggest_other_tracks(const Input& input, const Transcript& transcript,
                          const Input::WarningHandler& on_warning) try {
  if (!input.takes_main_track() || input.is_stream() || !plain_line(transcript.text).empty()) return;
  const std::unique_ptr<AudioSource> main = input.open_part({});
  for (int track = 0; std::cmp_less(track, main->tracks().size()); ++track) {
    if (track == main->track() || !has_sound(input, track)) continue;
    on_warning(fmt::format("Track {0} has no speech, but track {1} has sound. To transcribe it, give --track {1}.",
                           main->track(), track));
  }
} catch (const Error&) {
  return;  // The file was removed after it was transcribed.
}

}  // namespace fluister::cli
