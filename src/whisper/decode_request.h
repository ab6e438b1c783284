#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "audio/shared_features.h"
#include "family/recognizer.h"
#include "runtime/approximations.h"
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

// A request and its settings determine its result completely, which is what lets the journal reuse results.
struct DecodeRequest {
  enum class Kind {
    regular,
    missed_speech,  // It must give words, and has no temperature fallback.
    draft,          // Live audio that will be decoded again when there is more, so nothing is tried twice.
  };

  std::shared_ptr<const DecodeSettings> settings;
  Kind kind = Kind::regular;
  SharedFeatures mel;                // Without padding.
  std::vector<float> speech;         // VAD's probability for each frame. Empty for live audio.
  std::vector<Token> previous_text;  // The prompt: hotwords, and the text that precedes this audio.
  std::vector<Token> prefix;         // Words that the result must start with.
  std::vector<Token> committed;      // Live words at the start of this audio. The result has only what follows them.
  std::optional<int> language;       // None: detect it.
  Approximations approximations;
  std::uint64_t seed = 0;
};

struct DecodeResult {
  Attempt attempt;
  // If the text was aligned: the frame at which each token of its finished segments starts, and then their end.
  std::vector<int> token_frames;
  LanguageGuess language;                // It has ranks only if it was detected. The journal does not keep those.
  bool may_have_skipped_speech = false;  // The text was aligned for that reason.
  bool needs_split = false;              // The text repeated itself, and there is no attempt.
  bool decoded_without_timestamps = false;
  bool retried_without_approximations = false;
  int temperature_retries = 0;
};

}  // namespace fluister
