#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "audio/shared_features.h"
#include "family/recognizer.h"
#include "runtime/approximations.h"
#include "whisper/language/audio_survey.h"
#include "whisper/recovery/policy.h"
#include "whisper/search/fallback.h"

// A request is one run of the encoder and the decoder over a window of audio, or over a part of one.
namespace fluister {

// What all requests of one transcription share. It may outlive the call, and be destroyed on another thread.
struct DecodeSettings {
  DecodeSettings(const Tokenizer& tokenizer, TranscribeOptions given, const RecoveryPolicy& policy);

  TranscribeOptions options;  // Without the callbacks.
  LogitRules logit_rules;
  RecoveryPolicy recovery;
};

struct Prompt {
  std::vector<Token> tokens;  // Hotwords, and the text that precedes the audio.
  // If that text is in this language and the audio turns out to be in another, the model would translate the audio. So
  // `without_text` is used instead.
  std::optional<int> language;
  std::vector<Token> without_text;
};

// A request and its settings determine its result completely, which is what lets the journal reuse results.
struct DecodeRequest {
  enum class Kind {
    regular,
    missed_speech,  // It must give words, and has no temperature fallback.
    draft,          // Live audio that will be decoded again when there is more, so nothing is tried twice.
  };

  std::shared_ptr<const DecodeSettings> settings;
  Kind kind = Kind::regular;
  SharedFeatures mel;          // Without padding.
  std::vector<float> speech;   // VAD's probability for each frame. Empty for live audio.
  bool is_open_ended = false;  // As in AudioWindow.
  Prompt prompt;
  std::vector<Token> prefix;     // Words that the result must start with.
  std::vector<Token> committed;  // Live words at the start of this audio. The result has only what follows them.
  LanguageRequest language;
  Approximations approximations;
  std::uint64_t seed = 0;
};

struct DecodeResult {
  Attempt attempt;
  // If the text was aligned: the frame at which each token of its finished segments starts, and then their end.
  std::vector<int> token_frames;
  AudioSurvey survey;
  std::string unplaced;  // Words that were cut off the attempt, because they have no audio.
  // There is no attempt, because the text repeated itself or the language changes. The audio must be decoded in parts.
  bool needs_split = false;
  bool decoded_without_timestamps = false;
  bool retried_without_approximations = false;
  int temperature_retries = 0;
};

}  // namespace fluister
