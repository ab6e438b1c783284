#pragma once

#include "audio/mel_stream.h"

namespace fluister {

struct Seconds {
  double value;

  int frames() const { return static_cast<int>(frames_of_seconds(value)); }
};

// Every threshold of the recovery rules. "Speech" means frames whose VAD probability is at least 0.5.
// The thresholds of openai/whisper's own temperature fallback are in TranscribeOptions.
struct RecoveryThresholds {
  // Repetition

  // A loop is so many copies of a phrase, which together have so many tokens. People stammer less than that.
  int min_loop_copies = 3;
  int min_loop_tokens = 32;
  // A shorter window is not split in two.
  Seconds min_length_to_split = {6};

  // The ends of segments

  // Less speech than this is not worth a segment. It is more likely the end of the last word, since times are rough.
  Seconds min_segment_speech = {0.5};
  // How far a timestamp must lie past the end of the audio to count as an overrun. Less is rounding.
  Seconds min_overrun = {1};
  // So many tokens in a row that come twice are a repeated phrase.
  int min_phrase_tokens = 4;

  // Missed speech

  // So much speech between two segments was missed.
  Seconds min_missed_speech = {1};
  // No single token takes so much speech. One that is aligned with as much hides a skipped sentence.
  Seconds min_skipped_speech = {1.5};
  // The speech that a token accounts for when someone reads aloud. A slower speaker only costs an alignment.
  Seconds speech_per_token = {0.25};
  // The time that is left to a word when the skipped speech is cut off its token.
  Seconds usual_token_length = {0.3};
  // A retry is an echo of a neighbouring segment if it has at least one pair of adjacent tokens in common with it for
  // each so many of its own tokens.
  int max_tokens_per_echoed_pair = 3;
  // But both were really said if the retry has at least the first share of the neighbour's tokens, and the neighbour
  // has at least the second share of the retry's speech per token.
  double min_length_of_true_repeat = 0.5;
  double min_pace_of_true_repeat = 0.75;

  // Hallucination

  // With less speech than this in a segment, VAD has found no word there.
  Seconds min_word_speech = {0.15};
  // The share of TranscribeOptions::no_speech_threshold that is enough where other evidence agrees.
  double weak_no_speech_share = 0.5;

  // Missing timestamps

  // As the first token. A model that was fine-tuned without timestamps gives them less. OpenAI's small can go down to
  // 2e-4.
  float min_timestamp_probability = 1e-5f;
  // Text that is cut off must end at least this far into its window, or another window would make too little progress.
  Seconds min_progress = {1};
};

}  // namespace fluister
