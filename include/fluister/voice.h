#pragma once

#include <cmath>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "fluister/export.h"
#include "fluister/transcript.h"

// Stand-alone voice activity detection (VAD). Model::transcribe() runs VAD itself, and needs nothing from this header.
namespace fluister {

inline constexpr int kVoiceChunkSamples = 512;

// Runs Silero VAD over one stream of samples at kSampleRate. The results do not depend on how the stream is split into
// calls.
class FLUISTER_API VoiceDetector {
 public:
  VoiceDetector();
  ~VoiceDetector();

  // Writes the speech probability of each chunk to `probabilities`. `samples` must be a whole number of chunks, and
  // continue the samples of the previous call.
  void detect(std::span<const float> samples, std::span<float> probabilities);
  // Like detect(), but pads an incomplete last chunk with silence.
  std::vector<float> detect_to_end(std::span<const float> samples);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Lengths are in seconds.
struct SpeechOptions {
  double threshold = 0.5;               // Speech starts when the probability reaches this value.
  std::optional<double> end_threshold;  // A pause starts below this value. None: `threshold` - 0.15, but at least 0.01.
  double shortest_speech = 0.25;
  double shortest_pause = 0.1;
  double longest_speech = HUGE_VAL;  // Includes the margins. Longer speech is split where the probability is lowest.
  double margin = 0.03;              // Added on both sides. Spans that would then overlap meet halfway.
  // If this is set, speech that is too long is split at a pause that is longer than this, if it has one.
  std::optional<double> shortest_splitting_pause;
  bool splits_at_longest_pause = true;  // Or else at the last one that is within the limit.
};

// Returns the spans of speech in a VoiceDetector's probabilities, in order. The last span may end up to one chunk after
// the audio.
FLUISTER_API std::vector<TimeRange> find_speech(std::span<const float> probabilities,
                                                const SpeechOptions& options = {});

}  // namespace fluister
