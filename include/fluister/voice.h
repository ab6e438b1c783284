#pragma once

#include <cmath>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "fluister/export.h"
#include "fluister/transcript.h"

// Voice detection by itself. Model::transcribe() needs none of this: it detects voices on its own.
namespace fluister {

inline constexpr int kVoiceChunkSamples = 512;

// Silero VAD, over one stream of samples at kSampleRate. How the stream is cut into calls changes no result.
class FLUISTER_API VoiceDetector {
 public:
  VoiceDetector();
  ~VoiceDetector();

  // `samples` are a whole number of chunks, and follow those of the last call. Gives each chunk's probability of
  // speech.
  void detect(std::span<const float> samples, std::span<float> probabilities);
  // Likewise, but silence completes the last chunk.
  std::vector<float> detect_to_end(std::span<const float> samples);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Lengths are in seconds.
struct SpeechOptions {
  double threshold = 0.5;               // Speech starts at this probability,
  std::optional<double> end_threshold;  // and pauses below this one. None: 0.15 less, but at least 0.01.
  double shortest_speech = 0.25;
  double shortest_pause = 0.1;
  double longest_speech = HUGE_VAL;  // With its margins. Longer speech is cut where it is least probable.
  double margin = 0.03;              // Neighbours that would overlap meet halfway.
};

// The speech in a VoiceDetector's probabilities, in order. The last may end up to a chunk after the audio.
FLUISTER_API std::vector<TimeRange> find_speech(std::span<const float> probabilities,
                                                const SpeechOptions& options = {});

}  // namespace fluister
