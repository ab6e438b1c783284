#pragma once

#include <string>

#include "fluister/model.h"

namespace fluister::whisper_cpp {

// The settings of one transcription, as whisper.cpp's flags and form fields express them. The defaults are
// whisper-cli's.
struct DecodingSettings {
  std::string language = "en";
  std::string prompt;
  int offset = 0, duration = 0;  // In milliseconds.
  int max_context = -1, beam_size = 5, best_of = 5;
  double log_probability = -1, no_speech = 0.6, temperature = 0, increment = 0.2;
  bool detect_language = false, translate = false, no_fallback = false, no_timestamps = false, carry_prompt = false;
  bool suppress_non_speech = false, speaker_turns = false, vad = false, no_vad = false;

  int first_cue_offset = 0, max_length = 0;
  bool split_on_word = false, diarize = false, print_special = false;
  std::string dtw;
};

// Copies `settings` into `options`. Options that whisper.cpp has no setting for stay unchanged.
void apply(const DecodingSettings& settings, TranscribeOptions& options);

// With an English-only model, resets the language and translation settings instead of failing, as whisper.cpp does.
// Returns whether anything was changed.
bool keep_to_english(const Model& model, DecodingSettings& settings);
inline constexpr const char* kKeptToEnglish = "model is not multilingual, ignoring language and translation options";

// These parse numbers as leniently as whisper.cpp does, because wrappers pass values such as "+1", "1500.5" and " 5".
double number_of(std::string_view text);
int integer_of(std::string_view text);

}  // namespace fluister::whisper_cpp
