#pragma once

#include <bitset>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "audio/window_boundaries.h"
#include "base/timing_sheet.h"
#include "fluister/transcribe_options.h"
#include "text/tokenizer.h"
#include "whisper/recovery/thresholds.h"

// What is done about Whisper's mistakes, beyond openai/whisper's temperature fallback.
//
// With every rule off, what remains is openai/whisper's algorithm:
//  1. Encode a window of 30 s, and prompt the decoder with the text so far.
//  2. Decode it at temperature 0. While the text compresses too well or is too improbable, decode it again at the next
//     temperature. Keep the last attempt. (RequestDecoder::finish_attempt, search/fallback.h)
//  3. Drop the text if the model says that there is no speech and is unsure of its words.
//  4. Cut the text into segments at its timestamps, and start the next window where the last finished segment ends.
//     Forget the text so far if the temperature was above 0.5. (WindowTranscriber::accept_text)
//
// A rule sees text, times and VAD's probabilities, but no model or device. Each is one call of apply(), so a search for
// its name finds where it acts.
namespace fluister {

enum class RecoveryRule {
  // repetition.h
  stop_at_loop,      // Ends the search as soon as its best hypothesis ends in a loop.
  split_repetition,  // Decodes a window that repeats itself again in two parts, without previous text.
  // segment_ends.h
  continue_at_token_limit,  // Text that ran into the token limit leaves the rest of its audio to another request.
  require_words,            // A segment that the model opens while speech remains must get words.
  reopen_last_segment,      // Leaves a segment that the end of its window may have cut off to the next window.
  // missed_speech.h
  find_skipped_speech,  // Finds a skipped sentence within a segment, by alignment.
  retry_missed_speech,  // Decodes speech that no segment covers again, on its own.
  // hallucination.h
  drop_hallucination,   // Leaves out text where both VAD and the model find no speech.
  drop_unplaced_words,  // Leaves out last words that alignment finds no audio for.
  // search/punctuation.h
  keep_punctuation,  // Favours punctuation marks after many words without one.
  // missing_timestamps.h
  decode_without_timestamps,  // Stops forcing timestamps on a model that gives them no probability.
  align_untimed_text,         // Cuts text without timestamps into sentences, and times them by alignment.
  // exact_retry.h
  retry_without_approximations,  // Encodes and decodes a suspicious window again, with full padding and no merging.
};

inline constexpr std::size_t kRecoveryRuleCount =
    static_cast<std::size_t>(RecoveryRule::retry_without_approximations) + 1;

// As TranscribeOptions::disabled_recovery_rules and Timings::recoveries spell it, such as "stop-at-loop".
std::string_view name_of(RecoveryRule rule);
// Throws for an unknown name.
RecoveryRule parse_recovery_rule(std::string_view name);

// A switch for each rule, and the thresholds. Threads may share one.
class RecoveryPolicy {
 public:
  // Every rule is off.
  RecoveryPolicy() = default;

  static RecoveryPolicy for_recordings(const TranscribeOptions& options);
  static RecoveryPolicy for_live_audio(const TranscribeOptions& options);

  void set(RecoveryRule rule, bool is_on) { switches_.set(static_cast<std::size_t>(rule), is_on); }
  bool is_on(RecoveryRule rule) const { return switches_.test(static_cast<std::size_t>(rule)); }
  const std::bitset<kRecoveryRuleCount>& switches() const { return switches_; }

  // Turns off the rules that judge a text by its alignment.
  void distrust_alignment();
  bool needs_alignment() const;

  // Call it when a rule's condition holds. Returns whether the rule is on, and then counts that it acted.
  bool apply(RecoveryRule rule) const;
  // `counters` must outlive every call of apply().
  void count_in(TimingSheet& counters) { counters_ = &counters; }

  RecoveryThresholds thresholds;

 private:
  void turn_off(std::span<const std::string> names);

  std::bitset<kRecoveryRuleCount> switches_;
  TimingSheet* counters_ = nullptr;
};

// What the rules that look at one decoded span need to know. Frames count from the start of that span.
struct RuleContext {
  const RecoveryPolicy& policy;
  const TranscribeOptions& options;
  const Tokenizer& tokenizer;
  int frames;
  std::span<const float> speech;  // For each frame. Empty in live transcription, whose rules do not use it.
  bool is_open_ended = false;     // As in AudioWindow.

  Token first_timestamp() const { return tokenizer.special().first_timestamp; }
};

}  // namespace fluister
