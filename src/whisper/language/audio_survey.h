#pragma once

#include <optional>
#include <span>
#include <vector>

#include "family/recognizer.h"
#include "whisper/language/language_choice.h"

// What the model can tell about a request's audio before it writes any text: its languages, and where a voice sings.
namespace fluister {

struct AudioSurvey {
  LanguageGuess language;  // The one to write. It has ranks only if it was detected. The journal does not keep those.
  // Empty if the audio is all in `language`. If the language was given, these are the passages that are clearly in
  // another. Otherwise they cover the audio, and each needs its own request.
  std::vector<Passage> passages;
  // The phrases that VAD took for music or noise, with and without a voice.
  std::vector<FrameRange> singing;
  std::vector<FrameRange> instrumental;
};

// Corrects VAD's output: singing becomes speech, and instruments do not count as speech.
void correct_speech(std::span<float> speech, const AudioSurvey& survey);

struct LanguageRequest {
  std::optional<int> given;
  std::optional<int> expected;  // If none is given: the language that the audio keeps unless it is clearly in another.
  bool finds_changes = false;   // Whether to look for passages in other languages.
};

// Collects the evidence for a survey. The caller runs the model: first on all the audio, and then, if needs_probes(),
// on the probes of phrases.h. An English-only model has no languages, so it gives no evidence at all.
class AudioSurveyor {
 public:
  // `speech` must outlive this. If it is empty, only the language of all the audio is chosen.
  AudioSurveyor(std::span<const float> speech, LanguageRequest request);

  bool has_phrases() const { return !phrases_.empty(); }
  bool knows_languages() const { return !whole_.empty(); }
  // Whether the audio has music, and no more speech than VAD finds in instruments.
  bool is_only_music() const { return is_only_music_; }

  // Copies the rows that probes would need from the encoder's output, which is [rows][width].
  void sample_features(std::span<const float> features, int width);
  void accept_whole(LanguageProbabilities probabilities);

  bool needs_probes() const;
  std::span<const std::vector<float>> probe_inputs() const { return probe_inputs_; }
  // One for each input.
  void accept_probes(std::vector<LanguageProbabilities> probes);

  // Without languages, any music that has no clear speech counts as singing. Only the text can tell whether it is.
  AudioSurvey finish();

 private:
  std::span<const float> speech_of(FrameRange frames) const { return speech_.subspan(frames.begin, frames.size()); }
  std::optional<int> likely_language() const { return request_.given ? request_.given : request_.expected; }
  bool is_probed() const { return has_phrases() && !phrases_.front().languages.empty(); }
  void judge_music(AudioSurvey& survey) const;
  std::vector<Passage> find_other_passages(std::span<const float> voice) const;

  std::span<const float> speech_;
  LanguageRequest request_;
  std::vector<Phrase> phrases_;
  bool has_music_ = false;
  bool is_only_music_ = false;
  LanguageProbabilities whole_;
  std::vector<std::vector<float>> probe_inputs_;
};

}  // namespace fluister
