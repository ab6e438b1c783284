#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fluister/cancellation.h"
#include "fluister/export.h"
#include "fluister/speakers.h"
#include "fluister/transcript.h"

namespace fluister {

enum class Task { transcribe, translate };

// What the encoder does with the part of a 30 s window that the audio does not fill.
enum class Padding {
  automatic,  // Uses `frozen` if ModelInfo::frozen_padding is set and the mode is not sequential.
  full,       // Encodes the padding too, as openai/whisper does.
  // An approximation: the audio attends to padding that was encoded once and is reused. A window whose text looks wrong
  // is retried with full padding.
  frozen,
};

// Whether the encoder merges similar neighbouring frames. This approximation is faster, but may change a word. Only cpu
// supports it, at int8 precision.
enum class Merging {
  automatic,  // On if ModelInfo::merges_frames is set, except in the sequential mode and in live transcription.
  off,
  on,  // A window whose text looks wrong is retried without merging.
};

// Whether beam search drops beams that score far below the best beam, or that end in the same tokens as a better one.
enum class BeamPruning {
  automatic,  // On for a model that is known to keep its accuracy with pruning, except in the sequential mode.
  off,
  on,
};

inline constexpr int kMaxBeams = 32;
inline constexpr int kMaxStretchWindows = 16;

// The decoding defaults are those of openai/whisper's command line.
struct TranscribeOptions {
  // A code, a language tag or an English name. For Chinese, a tag such as "zh-TW" also chooses the script. If it is
  // empty, each passage is written in the language that is spoken.
  std::string language;
  // Gives each window its most probable language, even on weak evidence. Windows then get no previous text.
  bool language_per_window = false;
  Task task = Task::transcribe;
  std::vector<TimeRange> clips;  // The spans to transcribe, in order. An end may be infinite. Empty: all audio.

  // These texts are UTF-8. Text that does not fit in the decoder's context is truncated, with a warning.
  std::string prompt;    // The initial prompt: text that the model treats as preceding the audio.
  std::string hotwords;  // Names and terms, between commas. Whisper gets them in every window's prompt.
  std::string prefix;    // The first words of the transcript.
  // The token limit for hotwords, prompt and previous text together. None: as many as fit, which is 223.
  std::optional<int> max_context_tokens;

  // Whether the model predicts timestamp tokens. If not, sentences get their times from alignment.
  bool timestamps = true;
  bool word_timestamps = false;  // Aligns each word with the audio. This changes times, but never the text.
  bool speaker_turns = false;    // Marks changes of speaker. Only tinydiarize models can do this.

  int beam_size = 5;  // Used at temperature 0. 1 is greedy search. At most kMaxBeams.
  int best_of = 5;    // The number of candidates sampled at a temperature above 0. At most kMaxBeams.
  double patience = 1;
  std::optional<double> length_penalty;  // In [0, 1]. None: rank by the mean log probability.
  bool condition_on_previous_text = true;

  double repetition_penalty = 1;         // Above 1, tokens that already occur in the window become less likely.
  int no_repeat_ngram_size = 0;          // No n-gram of this many tokens may occur twice in a window. 0: no limit.
  bool suppress_non_speech = true;       // Suppresses the tokens of speaker tags, sound annotations and music notes.
  std::vector<Token> suppressed_tokens;  // Text tokens only.
  std::string suppressed_pattern;  // A PCRE2 regular expression. Suppresses the tokens whose whole text it matches.

  std::string grammar;           // A GBNF grammar. The text of each window is steered towards it.
  std::string grammar_rule;      // The start rule. Empty: "root", or else the grammar's first rule.
  double grammar_penalty = 100;  // Subtracted from the logits of the tokens that the grammar does not allow.

  // Uses openai/whisper's algorithm. Windows are decoded one at a time, and each is prompted with the text so far. No
  // beam is pruned. The temperature fallback is the only recovery from repetition, missed speech or missing timestamps.
  bool sequential = false;
  // Uses VAD to skip long silences and steady noise. Unless `sequential` is set, VAD also places the window boundaries
  // at pauses in advance, so that windows can be batched.
  bool voice_detection = true;
  // Those windows are decoded in groups of this many, called stretches. The first window of a group is prompted with
  // `prompt`, and each later one also with the text before it in the group. Groups are independent, so they can be
  // batched. At most kMaxStretchWindows.
  int stretch_windows = 2;
  Padding padding = Padding::automatic;
  Merging merging = Merging::automatic;
  BeamPruning beam_pruning = BeamPruning::automatic;

  // The temperature fallback: a window is decoded at each temperature in turn, until its text passes both the
  // compression ratio threshold and the log probability threshold.
  std::vector<double> temperatures = {0, 0.2, 0.4, 0.6, 0.8, 1};
  std::optional<double> compression_ratio_threshold = 2.4;
  std::optional<double> log_probability_threshold = -1;
  std::optional<double> no_speech_threshold = 0.6;
  // The names of recovery rules to turn off, for measuring what they do. docs/architecture.md lists the rules.
  std::vector<std::string> disabled_recovery_rules;

  // A file for resuming an interrupted call. Finished windows are appended to it. Windows that it holds from an earlier
  // call with the same audio, model and options are not computed again. The caller removes the file once the transcript
  // is saved.
  std::filesystem::path journal;

  // Callbacks run on the calling thread. An exception from a callback ends the call.
  // Called once if the language is detected, with the language that the recording starts in.
  std::function<void(std::string_view code, double probability)> on_language;
  // Called just before on_language, with the most probable language first. Not called if the window came from the
  // journal.
  std::function<void(const std::vector<LanguageProbability>&)> on_language_ranks;
  std::function<void()> on_tick;  // Called about every 20 ms, so that the caller can poll whether to cancel.
  std::function<void(const Segment&)> on_segment;
  std::function<void(double seconds_done)> on_progress;
  // Reports that devices are being tested, or that another device takes over. Called only if on_warning is set too.
  std::function<void(std::string_view)> on_note;
  std::function<void(std::string_view)> on_warning;
  const Cancellation* cancellation = nullptr;

  // Keeps the fillers "uh" and "um" that a Parakeet model writes in English. Whisper seldom writes them.
  bool verbatim = false;

  // If on_segment is set, Whisper's first window is decoded alone, so that its text comes soon. Without that, a
  // recording of a few minutes takes about a tenth less time. The transcript is the same.
  bool first_text_soon = true;

  // Turns on diarization, and with it word timestamps. Each segment then has one speaker. Speakers are known only once
  // all audio has been read, so on_segment is called at the end. If the call fails, on_segment gets the finished
  // segments without speakers.
  std::optional<SpeakerModel> speaker_model;
  DiarizeOptions speakers;
};

// These parse the values that the command line accepts.
FLUISTER_API Task parse_task(std::string_view text);
FLUISTER_API Padding parse_padding(std::string_view text);
FLUISTER_API Merging parse_merging(std::string_view text);
FLUISTER_API BeamPruning parse_beam_pruning(std::string_view text);

// Returns temperatures from `first` up to 1. An `increment` of 0 gives only `first`. Any other must be at least 0.01.
FLUISTER_API std::vector<double> rising_temperatures(double first, double increment);

// Returns the code of the language with this code or English name. Throws if Whisper does not know the language.
FLUISTER_API std::string_view find_language_code(std::string_view code_or_name);

// Throws for options that no model could accept, so that a caller can fail before it loads a model.
FLUISTER_API void validate(const TranscribeOptions& options);

}  // namespace fluister
