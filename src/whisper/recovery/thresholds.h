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
  // A segment that ends closer than this to the end of an open-ended window may be cut off.
  Seconds min_distance_from_cut = {1};

  // Missed speech

  // So much speech between two segments was missed.
  Seconds min_missed_speech = {1};
  // A retry at so much speech is believed whatever its no_speech_prob.
  Seconds min_speech_of_long_retry = {5};
  // No single token takes so much speech. One that is aligned with as much hides a skipped sentence.
  Seconds min_skipped_speech = {1.5};
  // The time that is left to a word when the skipped speech is cut off its token.
  Seconds usual_token_length = {0.3};

  // Hallucination

  // With less speech than this in a segment, VAD has found no word there.
  Seconds min_word_speech = {0.15};
  // In a request without speech, this share of TranscribeOptions::no_speech_threshold is enough.
  double weak_no_speech_share = 0.5;
  // Text over music counts as lyrics if it has so many different tokens, and this mean log probability.
  int min_tokens_of_lyrics = 10;
  double min_log_probability_of_lyrics = -0.8;
  // So many last words that take no time were made up. Fewer may be real words that the end of the audio cut short.
  int min_unplaced_words = 3;
  // The word before them is made up too if it is less probable than this.
  float min_probability_before_unplaced = 0.3f;

  // Missing timestamps

  // As the first token. A model that was fine-tuned without timestamps gives them less. OpenAI's small can go down to
  // 2e-4.
  float min_timestamp_probability = 1e-5f;
  // Text that is cut off must end at least this far into its window, or another window would make too little progress.
  Seconds min_progress = {1};
};

}  // namespace fluister
