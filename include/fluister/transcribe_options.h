#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fluister/cancellation.h"
#include "fluister/export.h"
#include "fluister/transcript.h"

namespace fluister {

enum class Task { transcribe, translate };

// What the encoder does with the part of a 30 s window that the audio does not fill.
enum class Padding {
  automatic,  // Frozen if ModelInfo::frozen_padding is set and the mode is not sequential.
  full,       // Computes it, as openai/whisper does.
  frozen,     // Attends to padding that was computed once. A window that looks wrong is done again in full.
};

// Whether the encoder computes neighbouring frames that are alike as one. Only cpu can, at int8.
enum class Merging {
  automatic,  // On if ModelInfo::merges_frames is set, but not in the sequential mode or live.
  off,
  on,  // A window that looks wrong is done again without.
};

// Whether beam search drops beams that are far behind the best, or that end like a better one.
enum class BeamPruning {
  automatic,  // On for a model that is known to keep its accuracy with it, but not in the sequential mode.
  off,
  on,
};

inline constexpr int kMaxBeams = 32;
inline constexpr int kMaxStretchWindows = 16;

// The defaults of the search are those of openai/whisper's command line.
struct TranscribeOptions {
  std::string language;              // A code or an English name. Empty: detect it.
  bool language_per_window = false;  // Detects it anew in each window, which then gets no previous text.
  Task task = Task::transcribe;
  std::vector<TimeRange> clips;  // The only parts to listen to, in order. An end may be infinite. Empty: all.

  // All in UTF-8. What the decoder has no room for is cut off, with a warning.
  std::string prompt;                     // Text that is taken to precede the audio.
  std::string hotwords;                   // Names and terms that every window is told of.
  std::string prefix;                     // The first words of the transcript.
  std::optional<int> max_context_tokens;  // For hotwords, prompt and previous text. None: all that fit, 223.

  bool timestamps = true;        // Whether the model is asked for them. If not, alignment times the sentences.
  bool word_timestamps = false;  // Aligns each word with the audio. It changes times, but no text.
  bool speaker_turns = false;    // Only for tinydiarize models, which mark them.

  int beam_size = 5;  // At temperature 0; 1 is greedy search. At most kMaxBeams.
  int best_of = 5;    // Samples drawn at a higher temperature. At most kMaxBeams.
  double patience = 1;
  std::optional<double> length_penalty;  // In [0, 1]. None: rank by the mean log probability.
  bool condition_on_previous_text = true;

  double repetition_penalty = 1;         // Above 1, tokens that a window already has become less likely.
  int no_repeat_ngram_size = 0;          // No run of so many tokens comes twice in a window. 0: no limit.
  bool suppress_non_speech = true;       // Forbids the tokens of speaker tags, sound annotations and music notes.
  std::vector<Token> suppressed_tokens;  // Text tokens only.
  std::string suppressed_pattern;        // A regular expression (PCRE2). Forbids the tokens that it matches whole.

  std::string grammar;           // In GBNF. Each window's text is led to follow it.
  std::string grammar_rule;      // Where it starts. Empty: "root", or else its first rule.
  double grammar_penalty = 100;  // Taken off the logits of the tokens that it does not allow.

  // openai/whisper's algorithm: one window at a time, each prompted with the text so far, every beam kept, and
  // nothing done about loops, missed speech or missing timestamps but the temperature fallback.
  bool sequential = false;
  // Skips long silences and, unless `sequential`, fixes the windows' borders at pauses so that they can be batched.
  bool voice_detection = true;
  // How many such windows in a row pass on their text. Each stretch starts from `prompt`. At most kMaxStretchWindows.
  int stretch_windows = 2;
  Padding padding = Padding::automatic;
  Merging merging = Merging::automatic;
  BeamPruning beam_pruning = BeamPruning::automatic;

  // A window is decoded at each temperature in turn until it passes both of the first two thresholds.
  std::vector<double> temperatures = {0, 0.2, 0.4, 0.6, 0.8, 1};
  std::optional<double> compression_ratio_threshold = 2.4;
  std::optional<double> log_probability_threshold = -1;
  std::optional<double> no_speech_threshold = 0.6;
  // The names of recovery rules to turn off, for measuring what they do. docs/architecture.md lists the rules.
  std::vector<std::string> disabled_recovery_rules;

  // A file to which finished windows are added. Those that it has from an earlier call with the same audio, model and
  // options are not computed again. The caller removes it when the transcript is safe.
  std::filesystem::path journal;

  // Callbacks run on the calling thread. What one throws ends the call.
  std::function<void(std::string_view code, double probability)> on_language;  // Only after detection.
  // Just before that, with the most probable first. Not if the journal had the window.
  std::function<void(const std::vector<LanguageProbability>&)> on_language_ranks;
  std::function<void()> on_tick;  // About every 20 ms, for a caller who has to ask whether to cancel.
  std::function<void(const Segment&)> on_segment;
  std::function<void(double seconds_done)> on_progress;
  std::function<void(std::string_view)>
      on_note;  // That devices are being tested, or another takes over. Needs on_warning.
  std::function<void(std::string_view)> on_warning;
  const Cancellation* cancellation = nullptr;
};

// As the command line spells them.
FLUISTER_API Task parse_task(std::string_view text);
FLUISTER_API Padding parse_padding(std::string_view text);
FLUISTER_API Merging parse_merging(std::string_view text);
FLUISTER_API BeamPruning parse_beam_pruning(std::string_view text);

// From `first` up to 1. An `increment` of 0 gives only the first; any other is at least 0.01.
FLUISTER_API std::vector<double> rising_temperatures(double first, double increment);

// The code of a language that is given by its code or its English name. Throws if Whisper knows none such.
FLUISTER_API std::string_view find_language_code(std::string_view code_or_name);

// Throws for what no model could accept, so that a caller can fail before it loads one.
FLUISTER_API void validate(const TranscribeOptions& options);

}  // namespace fluister
